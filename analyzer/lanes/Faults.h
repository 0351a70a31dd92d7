// What can go wrong among the lanes of a group, each shown by a simulated run.
#pragma once

#include "ir/LaneCode.h"

namespace lw::lanes {

struct Launch {
  std::array<int, 3> size{1, 1, 1};
  /// The group's id in each dimension that has several lanes, and the number of groups there.
  int group = 0, groups = 4;
  /// The value that every integer argument has in this run.
  int64_t argument = 0;

  int lanes() const { return size[0] * size[1] * size[2]; }
};

/// A place in the code, and a lane that is there.
struct Event {
  Span where;
  int lane = 0;
  bool writes = false;
};

struct Fault {
  enum Kind {
    /// `own` uses a value that only the lanes of `other` have stored.
    Undefined,
    /// `own` stores at a place that depends on the lane, after `other` has left one lane active.
    OneLaneFill,
    /// The lane of `own` is at a barrier. `other` is a lane that misses it, and the test where it
    /// left.
    Barrier,
    /// `own` and `other` use one element with no barrier between them. `other` came first.
    Race,
    /// `own` reads a flag that never changes, and `other` is the loop that waits for it.
    Spin
  } kind = Undefined;
  Event own, other;
  int object = -1;
  /// In bytes; absent where arguments or data decide.
  std::optional<int64_t> offset;
  /// For a Barrier: the test that splits the lanes is on data, and not on their ids.
  bool onData = false;
  /// For a Race, a barrier lies between that does not order this kind of memory.
  std::optional<Span> weakBarrier;
  /// The fault may come only from simulating another group size than the kernel was written for.
  bool dependsOnSize = false;
  /// A test on the arguments decided which lanes ran.
  bool dependsOnArguments = false;

  const Entry *entry = nullptr;
  Launch launch;

  /// Whether a second warning would add little.
  bool isLike(const Fault &fault) const {
    return kind == fault.kind && object == fault.object &&
           (object >= 0 || other.where.begin == fault.other.where.begin);
  }
};

/// Simulates each entry at a few launches, and reports each object or barrier once for each kind.
std::vector<Fault> findFaults(const Program &program);

} // namespace lw::lanes
