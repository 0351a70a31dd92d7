// Replaces a region by a guarded call of functions that run its plan on the CPU.
#pragma once

#include "codegen/kernels/Outline.h"
#include "polyhedral/Legality.h"

namespace lw {

/// Below these numbers of statement instances the original loops run, and a launch uses no threads.
struct Thresholds {
  double region = 0, threads = 0;
};

/// The plan must be cut into kernels. The original loops stay behind the call.
void replaceByCall(const SourceFile &file, const Outline &outline, const VerifiedPlan &plan,
                   Thresholds least, OutlinedFile &output);

} // namespace lw
