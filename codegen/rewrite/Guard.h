// The run-time test in front of rewritten loops.
#pragma once

#include "codegen/HostArithmetic.h"
#include "codegen/SourceText.h"

namespace lw {

struct Guard {
  /// Declarations that must come first.
  Lines preparation;
  /// The parts of a conjunction; none when nothing needs testing.
  std::vector<std::string> conditions;
};

/// Tests the model's assumptions, that its arrays do not overlap, and that `arithmetic` does not
/// overflow, so it must be built after all other use of that. It reads no array element.
Guard buildGuard(const Model &model, HostArithmetic &arithmetic, Printer &printer);

} // namespace lw
