// parallel(i) leaves the loop's iterations unordered, so that threads can share them.
#include "transforms/LoopChain.h"

namespace lw::steps {

void parallel(const Step &step, Plan &plan, const StepContext &) {
  findLoop(plan, step.loops.front()).header().role = PlanNode::Parallel;
}

} // namespace lw::steps
