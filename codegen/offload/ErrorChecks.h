// Makes kernels raise a flag where the C library would set errno.
#pragma once

#include "codegen/Printer.h"
#include "codegen/offload/MathErrors.h"

namespace lw {

/// The kernel parameter for the flag, which comes last.
inline const std::string FlagParameter = "global int *lw_error";

struct CheckedCode {
  Codes body;
  /// What the flag stands for; null if the code needs none.
  const MathFunction *error = nullptr;
  /// The OpenCL C functions that the body now calls.
  std::set<Lines> functions;
};

/// The calls in `body` must all fail in the same way.
CheckedCode withErrorChecks(const Codes &body);

} // namespace lw
