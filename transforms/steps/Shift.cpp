// shift(i:2) makes the loop count through i + 2, which lines it up with another for `fuse`. In a
// loop that is fused already, it moves the statements that came from i.
#include "transforms/LoopChain.h"

namespace lw::steps {

void shift(const Step &step, Plan &plan, const StepContext &) {
  const StepLoop &name = step.loops.front();
  PlanNode &loop = findLoop(plan, name);
  for (int unit : unitsOf(loop))
    if (!name.statement.empty() || isNamed(plan, loop, unit, name))
      loop.header().values.at(unit) = loop.header().values.at(unit).add_constant(*name.number);
  loop.header().points.clear();
  loop.header().strip = nullptr;
}

} // namespace lw::steps
