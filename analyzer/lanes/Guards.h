// Where data decides a branch, a lane takes both ways, one after the other. Its guard lists the
// outcomes that it has assumed so far: inside `if (a[id] > 0)`, that this test held.
#pragma once

#include "analyzer/lanes/Values.h"

#include <unordered_map>

namespace lw::lanes {

/// The index of the last Choice in that list. Certain is the empty list, and an Inactive lane does
/// not run.
using Guard = int;
inline constexpr Guard Inactive = -1, Certain = 0;

class Guards {
public:
  struct Choice {
    Guard before = Inactive;
    uint64_t test = 0;
    bool taken = false, murky = false;
    /// The `Value::undefined` of its test, or else of an earlier test in the list.
    uint16_t undefined = 0;
    int depth = 0;
    Span where;
  };

  /// `guard` with one more outcome. Inactive if it has assumed the opposite of the same test.
  Guard after(Guard guard, const Value &test, bool taken, Span where) {
    for (Guard at = guard; at != Certain; at = choices[at].before)
      if (choices[at].test == test.identity)
        return choices[at].taken == taken ? guard : Inactive;
    auto [found, fresh] = known.try_emplace(mix(mix(guard, taken), test.identity), choices.size());
    if (fresh)
      choices.push_back({guard, test.identity, taken, bool(test.sources & Murky),
                         test.undefined ? test.undefined : choices[guard].undefined,
                         choices[guard].depth + 1, where});
    return found->second;
  }

  /// The choices that both have made.
  Guard common(Guard a, Guard b) const {
    while (a != b) {
      Guard &deeper = choices[a].depth > choices[b].depth ? a : b;
      deeper = choices[deeper].before;
    }
    return a;
  }

  /// Whether one guard's outcomes include the other's, so that some data satisfies both.
  bool goTogether(Guard a, Guard b) const {
    Guard shared = common(a, b);
    return shared == a || shared == b;
  }

  bool isMurky(Guard guard) const {
    return guard != Certain && (choices[guard].murky || isMurky(choices[guard].before));
  }

  const Choice &operator[](Guard guard) const { return choices[guard]; }

private:
  std::vector<Choice> choices{Choice()};
  std::unordered_map<uint64_t, Guard> known;
};

} // namespace lw::lanes
