// Tiles for nests with no parallel loop outermost: stencils in a time loop, in-place sweeps and
// dynamic programming. The tiles of one diagonal run in parallel.
#pragma once

#include "transforms/planner/Group.h"

namespace lw {

/// A host loop over wavefronts with one kernel in it, if the group can be tiled and would gain.
std::optional<PlanNode> tileWavefronts(const Group &group);

/// The same with small tiles of plain loops.
std::optional<PlanNode> gpuWavefronts(const Group &group);

} // namespace lw
