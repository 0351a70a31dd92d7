// Finds the loops and statements that a step names in a plan, and nests loops perfectly.
#pragma once

#include "transforms/Step.h"

namespace lw {

/// From the plan's root to a node.
using NodePath = std::vector<PlanNode *>;

/// Whether the step's name is the one that the loop has for the unit.
bool isNamed(const Plan &plan, const PlanNode &loop, int unit, const StepLoop &name);

/// Throw UsageError when the plan has no such loop or statement.
NodePath pathToLoop(Plan &plan, const StepLoop &name);
NodePath pathToStatement(Plan &plan, const std::string &name);
PlanNode &findLoop(Plan &plan, const StepLoop &name);

/// The step's loops, outermost first. Throws UsageError unless each lies inside the one before.
std::vector<PlanNode *> nestedLoops(Plan &plan, const Step &step);

/// The same, after whatever stands beside the way from the outermost to the innermost has been
/// distributed into loops of its own, before or after them.
std::vector<PlanNode *> perfectlyNestedLoops(Plan &plan, const Step &step);

/// Puts `nodes` in the place of the path's last node.
void replaceLast(const NodePath &path, std::vector<PlanNode> nodes);

} // namespace lw
