// Chooses the calls that `verify` compares: their sizes, data and overlapping arguments.
#pragma once

#include "tools/verify/Extents.h"

namespace lw::verification {

struct Case {
  Extents extents;
  int seed = 0;
  enum Data {
    Positive,
    BothSigns,
    /// Many values are 0, 1, or what the function compares with, so that rare branches run.
    Special,
    /// Integers are 0 or 1, for a function that overflows on any more.
    Tiny
  } data = Positive;
  /// Calls before the one that is compared, which leave their mark on static variables.
  int earlierCalls = 0;
  /// `second` points `offset` numbers, of `numberBytes` each, into `first`. One part twice shares
  /// each two of its rows.
  const Part *first = nullptr, *second = nullptr;
  int64_t offset = 0, numberBytes = 0;

  bool hasOverlap() const { return first || !extents.isUsual; }
  /// Such as "n=33, m=7, and b one element into a". Empty if there is nothing to say.
  std::string describe(const Memory &memory) const;
};

struct CaseKinds {
  /// Tile sizes and the like.
  std::vector<int64_t> edges;
  /// As from `constantsOf`.
  std::vector<double> constants;
  bool withOverlaps = true;
  /// Also what only Loopwright's own rewrites promise: that a negative size is an empty one, and
  /// that an array which the original does not touch at some size need not exist.
  bool isStrict = false;
};

class CaseChooser {
public:
  /// Throws NoDriver if the function is defined at none of the sizes that it tries.
  CaseChooser(const Memory &memory, Givens givens);

  /// Smallest first, and those with overlaps last.
  std::vector<Case> casesToCheck(const CaseKinds &kinds) const;
  /// The largest with about this many statement instances at most, as far as memory and the
  /// declared arrays allow.
  Case caseOfWork(double work) const;

private:
  /// What a size is at a given scale. A lower bound or a window must stay below an upper one, and
  /// the length of a row may have to be more than that of the loop over it.
  enum Role { Full, One, Small, Double, Square, Zero, Repeats };
  /// Defined, usual, and then the counts of busy loops and of statements that run.
  using Fitness = std::tuple<bool, bool, size_t, size_t>;

  std::vector<int64_t> sizesAt(int64_t scale) const;
  std::optional<Extents> extentsOf(std::vector<int64_t> sizes) const;
  Fitness fitness() const;
  void leaveRoom(Extents &extents) const;
  void chooseRoles();
  const Memory &memory;
  Givens givens;
  std::vector<Role> roles;
  /// A scale at which the function is defined, and runs as much of its code as at any.
  int64_t base = 0;
};

} // namespace lw::verification
