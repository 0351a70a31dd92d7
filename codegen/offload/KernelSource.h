// The OpenCL C text of a device program.
#pragma once

#include "codegen/Printer.h"
#include "codegen/offload/KernelLowering.h"

namespace lw {

/// The first is the default.
enum class FloatingPoint { Exact, Contract, Fast };

struct KernelSource {
  Lines lines;
  /// One for each kernel of the program.
  std::vector<std::string> kernelNames;
  bool usesDouble = false, usesFloat = false;
};

KernelSource printKernels(const Model &model, const DeviceProgram &program, FloatingPoint rules);

/// Whether kernels and the host function receive the scalar as an index, whatever its own type.
bool passedAsIndex(const Model &model, const Variable *scalar);

} // namespace lw
