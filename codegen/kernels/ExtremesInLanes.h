// Finds a floating-point maximum or minimum in vectors, which compilers do only under -ffast-math.
//
// Each lane keeps an extreme of its own. The order of the values matters only if one is a NaN, or
// if the extreme is a zero and so may have either sign. The original loop then starts over.
#pragma once

#include "codegen/Code.h"

namespace lw {

/// Changes each loop of a plan that has a RunningExtreme over consecutive elements as its body.
Codes withExtremesInLanes(Codes codes, int vectorBytes, VariablePool &pool);

} // namespace lw
