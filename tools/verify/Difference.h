// Where two runs' results differ.
#pragma once

#include "tools/verify/Driver.h"

namespace lw::verification {

/// How far floating-point results may lie apart, as a share of the largest in the same array.
struct Tolerance {
  double ofFloat = 0, ofDouble = 0;
};

struct Difference {
  /// Such as "a[1][32] is 0.5, and not 0.25; 12 of 99 elements differ". Empty if none does by more
  /// than the tolerance.
  std::string first;
  /// The largest difference within the tolerance, as a share of the largest number in its array.
  double tolerated = 0;
  /// Much of what the original wrote is infinite or not a number, which hides differences.
  bool isBlurred = false;
};

Difference compare(const Memory &memory, const Case &call, const Results &original,
                   const Results &rewritten, Tolerance tolerance);

/// Describes the first difference in what two programs print, or is empty. `again` is from a second
/// run of the original: words in which that differs, such as times, are ignored.
std::string compareLines(const std::string &original, const std::string &again,
                         const std::string &rewritten, const std::string &stream);
/// How many lines there are, and how many of them vary.
std::pair<size_t, size_t> countLines(const std::string &original, const std::string &again);

} // namespace lw::verification
