// vectorize(j) runs the loop's iterations in the lanes of vectors, through any loops inside it.
// vectorize(j:16) takes 16 at a time, in as many vectors as that needs.
#include "polyhedral/NodeSafety.h"
#include "transforms/LoopChain.h"
#include "transforms/planner/CostModel.h"

#include <bit>

namespace lw::steps {

void vectorize(const Step &step, Plan &plan, const StepContext &context) {
  constexpr int64_t MaxVectors = 8;
  PlanNode &loop = findLoop(plan, step.loops.front());
  CostModel cost(context.model, context.constraints, plan);
  int bytes = 1;
  for (int unit : unitsOf(loop)) {
    if (auto why = obstacleToMaskedLanes(context.constraints, plan.units[unit]))
      throw unknown(why->where, why->message);
    bytes = std::max(bytes, cost.elementBytes(unit));
  }
  walk(loop, [&](const PlanNode &node) {
    if (node.tiling() || node.packed() || node.role() == PlanNode::Vector)
      throw UsageError(toString(step) + ": the loop holds vectors or a packed copy already");
  });
  if (loop.header().stride != 1)
    throw unknown(context.model.region.span(), "lanes need a loop that moves in steps of 1");
  int64_t width = step.loops.front().number.value_or(context.target.vectorBytes / bytes);
  loop.header().lanes = int(std::min<int64_t>(width, context.target.vectorBytes / bytes));
  loop.header().vectors = int(width / loop.header().lanes);
  if (width < 2 || !std::has_single_bit(uint64_t(width)) || loop.header().vectors > MaxVectors)
    throw UsageError(toString(step) + ": the width is a power of two, from 2 to " +
                     std::to_string(MaxVectors * loop.header().lanes) + " here");
  loop.header().role = PlanNode::Vector;
  loop.header().falling = false;
}

} // namespace lw::steps
