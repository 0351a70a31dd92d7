// Cuts a region into host loops and kernels.
#pragma once

#include "polyhedral/Legality.h"
#include "transforms/Target.h"

namespace lw {

/// Every leaf of the result lies in a Kernel, and only Sequential loops lie outside kernels. The
/// search is greedy, and gives nothing where it corners itself.
std::optional<Plan> planForDevice(const Model &model, const Constraints &constraints, Device device,
                                  const Target &target);

/// The plan that always works.
Plan originalOrderInKernel(const Model &model);

/// Gives nodes that steps have made the same form: the outermost Parallel loops become work-items.
std::vector<PlanNode> cutIntoKernels(std::vector<PlanNode> nodes);

/// Whether the plan runs anything in parallel, on work-items or in vector lanes.
bool isParallel(const Plan &plan);

} // namespace lw
