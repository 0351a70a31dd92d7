// Chooses the calls that `verify` compares: their sizes, data and overlapping arguments.
#pragma once

#include "tools/verify/Extents.h"

namespace lw::verification {

struct Case {
  Extents extents;
  /// Seeds the data. An odd one gives it both signs.
  int data = 0;
  /// `second` points `offset` bytes into `first`. One part twice shares each two of its rows.
  const Part *first = nullptr, *second = nullptr;
  int64_t offset = 0;

  /// Such as "n=33, m=7, and b one element into a". Empty if there is nothing to say.
  std::string describe(const Memory &memory) const;
};

class CaseChooser {
public:
  /// Throws NoDriver if the function is defined at none of the sizes that it tries.
  CaseChooser(const Memory &memory, Givens givens);

  /// Smallest first, and those with overlaps last. `edges` are tile sizes and the like.
  std::vector<Case> casesToCheck(const std::vector<int64_t> &edges, bool withOverlaps) const;
  /// The largest with about this many statement instances at most, as far as memory and the
  /// declared arrays allow.
  Case caseOfWork(double work) const;

private:
  /// What a size is at a given scale. A lower bound must stay below an upper one, and the length
  /// of a row may have to be more than that of the loop over it.
  enum Role { Full, One, Quarter, Double, Square, Zero, Repeats };

  std::vector<int64_t> sizesAt(int64_t scale) const;
  std::optional<Extents> extentsOf(std::vector<int64_t> sizes) const;
  std::tuple<bool, bool, size_t> fitness() const;
  void chooseRoles();
  void addOverlaps(const Case &plain, std::vector<Case> &cases) const;

  const Memory &memory;
  Givens givens;
  std::vector<Role> roles;
  /// A scale at which the function is defined, and runs as much of its code as at any.
  int64_t base = 0;
};

/// The integers, as might be tile sizes, that `rewritten` holds more often than `original`.
std::vector<int64_t> edgesOf(const std::string &original, const std::string &rewritten);

} // namespace lw::verification
