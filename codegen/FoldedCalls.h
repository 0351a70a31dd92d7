// A compiler works out `cbrt(27.0)` and `pow(x, 2.0)` by itself, and may round otherwise than the C
// library. So generated functions must show it the same constants as the original loops do.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

struct FoldedCalls {
  /// Named constants that kernels must hold by value, and not take as parameters.
  VariableSet constants;
  /// For the user's function: those have their values.
  std::vector<std::string> constantTests;
  /// For the user's function: the compiler knows no other argument.
  std::vector<std::string> conditions;
};
/// Throws a Refusal if no test can tell.
FoldedCalls findFoldedCalls(const Model &model, bool c89);

} // namespace lw
