// tile(i:32,j:32) puts the loops i.tile and j.tile around the outermost of the named loops.
#include "transforms/LoopChain.h"

#include <algorithm>

namespace lw::steps {

Plan tile(const Step &step, Plan plan) {
  std::vector<PlanNode *> loops = perfectlyNestedLoops(plan, step);
  PlanNode nest = *loops.front();
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    const StepLoop &name = *std::ranges::find_if(
        step.loops, [&](const StepLoop &each) { return &findLoop(plan, each) == *loop; });
    walk(plan.root, [&](const PlanNode &other) {
      if (other.origin == name.origin && other.tileLevel > name.tileLevel)
        throw UsageError("'" + toString(name) + "' is tiled already; for a second level, tile '" +
                         toString(name) + ".tile'");
    });
    if ((*loop)->stride > INT32_MAX / *name.number)
      throw UsageError("the tiles of " + toString(step) + " span more than 2^31 values");
    PlanNode tiles = tileLoopOf(**loop, *name.number);
    tiles.children.push_back(std::move(nest));
    nest = std::move(tiles);
  }
  *loops.front() = std::move(nest);
  return plan;
}

} // namespace lw::steps
