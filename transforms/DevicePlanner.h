// Cuts a region into host loops and kernels.
#pragma once

#include "polyhedral/Legality.h"
#include "transforms/Target.h"

namespace lw {

enum class Device { Cpu, Gpu };

/// Every leaf of the result lies in a Kernel, and only Sequential loops lie outside kernels.
VerifiedPlan planForDevice(const Model &model, const Constraints &constraints, Device device,
                           const Target &target);

/// Whether the plan runs anything in parallel, on work-items or in vector lanes.
bool isParallel(const Plan &plan);

} // namespace lw
