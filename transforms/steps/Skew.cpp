// skew(j,i:f) makes the loop j count through j + f·i.
#include "transforms/LoopChain.h"

#include <numeric>

namespace lw::steps {

void skew(const Step &step, Plan &plan, const StepContext &) {
  // Everything in the skewed loop needs a value of the other.
  if (nestedLoops(plan, step).front() == &findLoop(plan, step.loops[0]))
    perfectlyNestedLoops(plan, step);
  PlanNode &skewed = findLoop(plan, step.loops[0]);
  const PlanNode &by = findLoop(plan, step.loops[1]);
  int64_t factor = *step.loops[1].number;
  for (int unit : unitsOf(skewed))
    skewed.header().values.at(unit) =
        skewed.header().values.at(unit).add(by.header().values.at(unit).scale(factor));
  skewed.header().stride = std::gcd(skewed.header().stride, by.header().stride * factor);
  skewed.header().points.clear();
  skewed.header().strip = nullptr;
}

} // namespace lw::steps
