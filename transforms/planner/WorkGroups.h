// Nests in which the work-items of a GPU's group cooperate through local memory.
#pragma once

#include "transforms/planner/Group.h"

namespace lw {

/// For a single statement with two-way reuse: a group for each tile of results. Its work-items fill
/// local copies of the operands together, and each keeps a block of results in registers.
std::optional<PlanNode> productInGroups(const Group &group);

/// For sums and the like that lie along memory, or have no parallel loop around them: work-items
/// take iterations in turn, and combine their partial results in a tree.
std::optional<PlanNode> sumInGroups(const Group &group);

} // namespace lw
