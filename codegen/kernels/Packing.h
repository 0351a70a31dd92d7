// Code for the `pack` step: a dense copy of the part of an array that some loops read.
#pragma once

#include "codegen/LoopGenerator.h"
#include "codegen/kernels/StatementLowering.h"

namespace lw {

/// Declares and fills the copy of a Pack node, and then has `contents`, which read from it.
Codes packArray(const Model &model, const Plan &plan, const PlanNode &node, const Scope &scope,
                StatementLowering &statements, VariablePool &pool, ScanPlans &scans,
                const std::function<Codes()> &contents);

} // namespace lw
