// Replaces a region by a guarded call of functions that run its plan on the CPU.
#pragma once

#include "codegen/kernels/KernelLowering.h"
#include "codegen/kernels/OutlinedFile.h"
#include "polyhedral/Legality.h"

namespace lw {

/// Below these numbers of statement instances the original loops run, and a launch uses no threads.
struct Thresholds {
  double region = 0, threads = 0;
};

/// The functions are called `name` and the like. The original loops stay behind the call. `pool` is
/// the program's.
Outlined printThreads(const SourceFile &file, const Model &model, const DeviceProgram &program,
                      VariablePool &pool, const std::string &name, Thresholds least);

} // namespace lw
