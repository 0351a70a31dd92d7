// The math functions that a device computes exactly as C does, but for setting errno.
#pragma once

#include "codegen/Code.h"

namespace lw {

struct MathError {
  std::string function;
  /// The runtime's name for it.
  std::string kind;
  /// When it occurs, in OpenCL C over the operands `x` and `y` and their `result`.
  std::string test;
};

/// Null unless the expression is a call that may set errno in one of these ways.
const MathError *errorOf(const Expr &expr);

/// The first such call in the expression, or null.
ExprPtr firstFailingCall(const ExprPtr &expr);

/// Lets such calls fail only where the original makes them, even if both sides of a choice come to
/// be evaluated, as they are in vectors:
///
///     x >= 0 ? sqrt(x) : y     =>     x >= 0 ? sqrt(x >= 0 ? x : 0) : y
Codes withSafeOperands(Codes scalarCode);

} // namespace lw
