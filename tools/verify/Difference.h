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
  /// The largest that was tolerated, as such a share.
  double tolerated = 0;
  /// Much of what the original wrote is infinite or not a number, which hides differences.
  bool isBlurred = false;
};

Difference compare(const Memory &memory, const Case &call, const Results &original,
                   const Results &rewritten, Tolerance tolerance);

/// For what a program prints; empty if it is the same. With `again`, a second run of the original,
/// the words that vary by themselves are passed over.
std::string compareLines(const std::string &original, const std::string &again,
                         const std::string &rewritten, const std::string &stream);
/// How many lines there are, and how many of them vary.
std::pair<size_t, size_t> countLines(const std::string &original, const std::string &again);

} // namespace lw::verification
