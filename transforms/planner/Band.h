// Finds loops that can be tiled together once they are skewed and shifted.
#pragma once

#include "transforms/planner/Group.h"

namespace lw {

/// Loops without contents for all of the group's units, along none of which any dependence runs
/// backwards. They follow the heaviest unit's free loops from the outermost, as far as they can:
///
///     for t { for y: v[y] = u[y-1] + u[y+1];          t
///             for y: u[y] = v[y-1] + v[y+1]; }   =>   y + 2t, and y + 2t + 1
///
/// With `diagonal`, the last is skewed so far that the heaviest unit's instances in one of its
/// iterations do not depend on each other along the one before.
std::vector<PlanNode> permutableBand(const Group &group, bool diagonal = false);

} // namespace lw
