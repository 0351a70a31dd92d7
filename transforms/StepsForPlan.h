// Writes a planner's result as the steps that lead to it, so that users can adjust and replay them.
#pragma once

#include "transforms/Step.h"

namespace lw {

struct ReasonedStep {
  Step step;
  std::string reason;
};

/// Steps that take `finestPlan` of the model to the order of `goal`. Each is applied as it is
/// found, so they are known to work. Throws a Refusal where there are none.
std::vector<ReasonedStep> stepsFor(const Plan &goal, const StepContext &context);

} // namespace lw
