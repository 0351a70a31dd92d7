// The functions of <math.h> that are modelled. C and OpenCL C both have each under one name.
#pragma once

#include <string_view>

namespace lw {

/// The values that a call may leave in `errno`, as bits.
enum MathErrors : unsigned { NoError = 0, DomainError = 1, RangeError = 2, EitherError = 3 };

struct MathFunction {
  std::string_view name;
  /// IEEE 754 fixes its result, so folding it at compile time changes nothing.
  bool isExact;
  MathErrors errors;
  /// With this for every argument, it raises no exception and leaves `errno` alone.
  int quietArgument;
};

/// By its name for `double`; null for any other function.
const MathFunction *findMathFunction(std::string_view name);

} // namespace lw
