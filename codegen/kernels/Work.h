// Run-time estimates of how much some code has to do.
#pragma once

#include "codegen/LoopGenerator.h"

namespace lw {

/// The volume of the boxes around the instances of the scope's deepest statements. It is computed
/// in floating point, where the product cannot overflow.
ExprPtr estimateInstances(const Model &model, const Plan &plan, const Scope &scope);

/// Whether that estimate for the whole region reaches `least`.
ExprPtr hasEnoughWork(const Model &model, double least);

/// How long the original loops take, given the nanoseconds of each statement's instances.
ExprPtr estimateHostSeconds(const Model &model, const std::vector<double> &nanoseconds);

/// The Slots that one run of the code reaches. Inner bounds are taken at the middle of outer loops.
ExprPtr estimateLaunches(const Codes &host);

} // namespace lw
