// Replaces a region by a guarded call of functions that run its plan on the CPU.
#pragma once

#include "codegen/kernels/KernelLowering.h"
#include "codegen/kernels/OutlinedFile.h"
#include "codegen/threads/Functions.h"
#include "polyhedral/Legality.h"

namespace lw {

/// When the new code pays. By default it always does.
struct Thresholds {
  /// Of the sizes, in index arithmetic. Where it is false, the original loops run.
  ExprPtr worthwhile;
  /// A launch that is estimated to take less uses no threads. In the units of kernels/Work.h.
  double threads = 0;
  /// For each statement, the estimate for one of its instances in the new code.
  std::vector<double> nanoseconds;
};

/// The functions are called `name` and the like. The original loops stay behind the call, with
/// their pragma if they have one. `pool` is the program's.
Outlined printThreads(const SourceFile &file, const Model &model, const DeviceProgram &program,
                      VariablePool &pool, const std::string &name, const Thresholds &least,
                      VectorUnit vectors);

} // namespace lw
