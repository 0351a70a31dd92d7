// Finds the loops that a step names in a plan, and nests them perfectly.
#pragma once

#include "transforms/Step.h"

namespace lw {

/// Throws UsageError when the plan has no such loop.
PlanNode &findLoop(Plan &plan, const StepLoop &name);

/// The step's loops, outermost first. Throws UsageError unless each lies inside the one before.
std::vector<PlanNode *> nestedLoops(Plan &plan, const Step &step);

/// The same, after whatever stands beside the way from the outermost to the innermost has been
/// distributed into loops of its own, before or after them.
std::vector<PlanNode *> perfectlyNestedLoops(Plan &plan, const Step &step);

} // namespace lw
