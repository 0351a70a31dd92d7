// Prints a plan as C functions: one for each kernel, and one that runs them on OpenMP's threads.
#pragma once

#include "codegen/Printer.h"
#include "codegen/kernels/KernelLowering.h"

namespace lw {

struct VectorUnit {
  int bytes = 16;
  /// Math functions may come from a vector library, whose results differ in the last places.
  bool hasMath = false;
};

struct FunctionRequest {
  std::string name;
  VectorUnit vectors;
  /// Launches with a lower estimate of their time run on the calling thread.
  double leastForThreads = 0;
  /// What the caller calls its table of each array's rows, and the variables of their boxes.
  std::map<const Variable *, std::string> callerNames;
  /// Named constants that kernels hold by value.
  VariableSet constants;
};

struct Functions {
  /// As in an Edit.
  std::vector<Lines> support;
  /// The last returns 1 when it has run the region, and 0 when it has changed nothing.
  Lines definitions;
  /// In the user's function.
  std::vector<std::string> arguments;
  /// Those that are passed by value.
  VariableSet scalars;
};

Functions printFunctions(const SourceFile &file, const Model &model, const DeviceProgram &program,
                         const FunctionRequest &request, VariablePool &pool);

} // namespace lw
