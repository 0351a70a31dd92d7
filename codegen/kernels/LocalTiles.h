// Code for a tile of a product that a work-group computes through local memory.
#pragma once

#include "codegen/LoopGenerator.h"
#include "codegen/kernels/StatementLowering.h"
#include "codegen/kernels/WorkGroup.h"

namespace lw {

/// All of the outermost node of a tiling that has `groupRows`. Sets up `group`.
Codes lowerLocalTile(const RegisterTiling &tiling, const Scope &scope,
                     const StatementLowering &statements, WorkGroup &group, VariablePool &pool,
                     ScanPlans &scans);

} // namespace lw
