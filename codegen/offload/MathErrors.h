// The math functions that a device computes exactly as C does, but for setting errno.
#pragma once

#include "codegen/Code.h"
#include "ir/MathFunctions.h"

namespace lw {

/// The function, if the expression is a call that may set errno and a kernel can tell when.
const MathFunction *errorOf(const Expr &expr);

/// The runtime's name for the function's error.
const char *errorNameOf(const MathFunction &function);

} // namespace lw
