// How one group becomes the inside of a kernel, for each kind of device.
#pragma once

#include "transforms/planner/Group.h"

namespace lw {

/// A work-item for each tile, with vectors, register tiles and packing inside it.
std::vector<PlanNode> mapToCpu(const Group &group);

/// The same inside, for a single work-item.
std::vector<PlanNode> mapToOneCpuItem(const Group &group);

/// A work-group for each tile of a product, or for each long sum, if the group `needsWorkGroups`.
/// Otherwise a work-item for each iteration of up to three parallel loops. The loop along memory
/// comes last, so that neighbouring work-items touch neighbouring elements.
std::vector<PlanNode> mapToGpu(const Group &group);

/// Whether work-items would cooperate in running the group. It then needs no parallel loop.
bool needsWorkGroups(const Group &group);

/// Plain loops, as close to the source order as the group allows.
std::vector<PlanNode> sequentialNest(const Group &group);

/// Whether copies of the group's statements would be few and plain enough to run side by side.
bool canJam(const Group &group);

int64_t powerOfTwoBelow(double value);

} // namespace lw
