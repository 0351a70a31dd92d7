#include "ir/MathFunctions.h"

#include <algorithm>

namespace lw {

const MathFunction *findMathFunction(std::string_view name) {
  static constexpr MathFunction functions[] = {
      {"acos", false, DomainError, 1},  {"acosh", false, DomainError, 1},
      {"asin", false, DomainError, 0},  {"asinh", false, NoError, 0},
      {"atan", false, NoError, 0},      {"atan2", false, RangeError, 0},
      {"atanh", false, EitherError, 0}, {"cbrt", false, NoError, 0},
      {"ceil", true, NoError, 0},       {"copysign", true, NoError, 0},
      {"cos", false, DomainError, 0},   {"cosh", false, RangeError, 0},
      {"erf", false, NoError, 0},       {"erfc", false, RangeError, 0},
      {"exp", false, RangeError, 0},    {"exp2", false, RangeError, 0},
      {"expm1", false, RangeError, 0},  {"fabs", true, NoError, 0},
      {"fdim", true, RangeError, 0},    {"floor", true, NoError, 0},
      {"fma", true, NoError, 0},        {"fmax", true, NoError, 0},
      {"fmin", true, NoError, 0},       {"fmod", true, DomainError, 1},
      {"hypot", false, RangeError, 0},  {"log", false, EitherError, 1},
      {"log10", false, EitherError, 1}, {"log1p", false, EitherError, 0},
      {"log2", false, EitherError, 1},  {"pow", false, EitherError, 1},
      {"rint", true, NoError, 0},       {"round", true, NoError, 0},
      {"sin", false, DomainError, 0},   {"sinh", false, RangeError, 0},
      {"sqrt", true, DomainError, 0},   {"tan", false, DomainError, 0},
      {"tanh", false, NoError, 0},      {"tgamma", false, EitherError, 1},
      {"trunc", true, NoError, 0}};
  const auto *found = std::ranges::find(functions, name, &MathFunction::name);
  return found == std::end(functions) ? nullptr : found;
}

} // namespace lw
