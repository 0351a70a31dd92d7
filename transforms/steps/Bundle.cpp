// bundle(32) makes one statement of each run of more than 32 statements within a loop. It keeps the
// name of the first, and later steps move it as a whole.
#include "transforms/Step.h"

#include <regex>

namespace lw::steps {

void bundle(const Step &step, Plan &plan, const StepContext &context) {
  if (!std::regex_match(step.words.front(), std::regex(R"(\d{1,9})")))
    throw UsageError("malformed step '" + toString(step) + "': write it like bundle(32)");
  plan = bundledPlan(context.model, std::stoul(step.words.front()));
}

} // namespace lw::steps
