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

} // namespace lw
