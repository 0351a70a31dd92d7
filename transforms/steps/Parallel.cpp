// parallel(i) leaves the loop's iterations unordered, so that threads can share them.
#include "transforms/LoopChain.h"

namespace lw::steps {

Plan parallel(const Step &step, Plan plan) {
  findLoop(plan, step.loops.front()).role = PlanNode::Parallel;
  return plan;
}

} // namespace lw::steps
