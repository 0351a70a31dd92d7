// How much of each array a function needs at given sizes, from its accesses.
#pragma once

#include "tools/verify/Memory.h"

namespace lw::verification {

/// From `--param NAME=VALUE`: the value of a size or another scalar, or the length of an array.
using Givens = std::map<std::string, long double>;

struct Extents {
  /// One for each of the Memory's sizes.
  std::vector<int64_t> sizes;
  struct Subscripts {
    /// The subscripts that have memory, and those among them that the driver fills and compares.
    Interval allocated = NoValues, visited = NoValues;
    int64_t elementBytes = 0;
    /// For the flexible array at the end of a struct.
    int64_t spareBytes = 0;
    /// The `n` of `a[i * n + j]`, or 0.
    int64_t flatRow = 0;
  };
  /// Indexed by `Part::id`. Only the entries of parts with `isElements()` are used.
  std::vector<Subscripts> parts;
  /// Integers that may serve as subscripts stay below it.
  int64_t indexLimit = 1;

  /// Upper bounds: statement instances, and memory that is filled.
  double work = 0, bytes = 0;
  /// How many statements run at all; and, summed over those, how many loops around each have more
  /// than two iterations.
  size_t runningStatements = 0, busyLoops = 0;
  /// Subscripts such as `i * ld + j` stay within their rows.
  bool isUsual = true;
};

/// Nothing if the function is undefined at these sizes, as when it would leave a declared array.
std::optional<Extents> extentsAt(const Memory &memory, const std::vector<int64_t> &sizes,
                                 const Givens &givens);

} // namespace lw::verification
