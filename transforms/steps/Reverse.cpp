// reverse(i) runs the loop's iterations last to first.
#include "transforms/LoopChain.h"

namespace lw::steps {

void reverse(const Step &step, Plan &plan, const StepContext &) {
  PlanNode &loop = findLoop(plan, step.loops.front());
  loop.header().falling = !loop.header().falling;
}

} // namespace lw::steps
