// Run-time estimates of how much some code has to do.
#pragma once

#include "codegen/LoopGenerator.h"

namespace lw {

/// The volume of the boxes around the instances of the scope's deepest statements. It is computed
/// in floating point, where the product cannot overflow.
ExprPtr estimateInstances(const Model &model, const Plan &plan, const Scope &scope);

/// Whether that estimate for the whole region reaches `least`.
ExprPtr hasEnoughWork(const Model &model, double least);

} // namespace lw
