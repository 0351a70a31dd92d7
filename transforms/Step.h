// Steps: values that say how to change a plan. No step checks legality; `verify` judges the result.
#pragma once

#include "polyhedral/Plan.h"

namespace lw {

/// A loop as a step names it, with the number after its colon.
struct StepLoop {
  std::string counter;
  /// From `i@12`; 0 when not given.
  unsigned line = 0;
  /// How many `.tile` follow the name.
  int tileLevel = 0;
  std::optional<int64_t> number;
  /// The user's loop, once the name is resolved.
  const Node *origin = nullptr;
};

struct Step {
  std::string name;
  std::vector<StepLoop> loops;
};

/// Throws UsageError, with the right form, for text that is no step.
Step parseStep(std::string_view text);
std::string toString(const StepLoop &loop);
std::string toString(const Step &step);
std::string toString(const std::vector<Step> &steps);

/// The step's loops must be resolved. Throws UsageError when the plan has no such loops.
Plan apply(const Step &step, Plan plan);

namespace steps {
Plan interchange(const Step &step, Plan plan);
Plan permute(const Step &step, Plan plan);
Plan tile(const Step &step, Plan plan);
Plan skew(const Step &step, Plan plan);
Plan reverse(const Step &step, Plan plan);
Plan parallel(const Step &step, Plan plan);
} // namespace steps

} // namespace lw
