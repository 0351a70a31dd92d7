// The OpenCL C text of a device program.
#pragma once

#include "codegen/Printer.h"
#include "codegen/kernels/KernelLowering.h"

namespace lw {

/// The first is the default.
enum class FloatingPoint { Exact, Contract, Fast };

struct KernelSource {
  Lines lines;
  /// One for each kernel of the program.
  std::vector<std::string> kernelNames;
  /// Where each one's first statement is.
  std::vector<unsigned> kernelLines;
  bool usesDouble = false, usesFloat = false;
};

KernelSource printKernels(const Model &model, const DeviceProgram &program, FloatingPoint rules);

} // namespace lw
