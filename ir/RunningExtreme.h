// A statement that keeps the greatest or least of the floating-point values that it is given.
#pragma once

#include "ir/Combiner.h"

namespace lw {

/// A load, or floating-point arithmetic on loads that takes the same path for all values.
bool isVectorArithmetic(const ExprPtr &expr);

struct RunningExtreme {
  /// Min or Max.
  Combiner operation;
  /// Vector arithmetic that does not involve the target's variable.
  ExprPtr value;
  /// By `fmax` or `fmin`, which may give either zero for a tie between +0 and -0.
  bool byCall;
};

/// For `best = fmax(best, x)` and each form of `best = x > best ? x : best`. They agree unless
/// there is a NaN, or the result is a zero. `statement` may be null.
std::optional<RunningExtreme> asRunningExtreme(const ExprPtr &statement);

} // namespace lw
