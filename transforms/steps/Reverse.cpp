// reverse(i) runs the loop's iterations last to first.
#include "transforms/LoopChain.h"

namespace lw::steps {

Plan reverse(const Step &step, Plan plan) {
  PlanNode &loop = findLoop(plan, step.loops.front());
  loop.falling = !loop.falling;
  return plan;
}

} // namespace lw::steps
