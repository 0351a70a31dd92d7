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
    skewed.values.at(unit) = skewed.values.at(unit).add(by.values.at(unit).scale(factor));
  skewed.stride = std::gcd(skewed.stride, by.stride * factor);
  skewed.points.clear();
  skewed.strip = nullptr;
}

} // namespace lw::steps
