// tile(i:32,j:32) puts the loops i.tile and j.tile around the outermost of the named loops.
#include "transforms/LoopChain.h"

#include <algorithm>

namespace lw::steps {
namespace {

/// ".tile", or ".subtile" where the loop has been tiled before.
std::string tileSuffix(const Plan &plan, int unit, const LoopName &points) {
  PlanPath path = pathsOf(plan)[unit];
  for (std::string word = "tile";; word.insert(0, "sub"))
    if (std::string suffix = points.suffix + "." + word;
        std::ranges::none_of(path, [&](const PlanNode *other) {
          const LoopName *name = other->nameFor(unit);
          return name && name->counter == points.counter && name->suffix == suffix;
        }))
      return suffix;
}

} // namespace

void tile(const Step &step, Plan &plan, const StepContext &) {
  std::vector<PlanNode *> loops = perfectlyNestedLoops(plan, step);
  PlanNode nest = *loops.front();
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    const StepLoop &name = *std::ranges::find_if(
        step.loops, [&](const StepLoop &each) { return &findLoop(plan, each) == *loop; });
    if ((*loop)->header().stride > INT32_MAX / *name.number)
      throw UsageError("the tiles of " + toString(step) + " span more than 2^31 values");
    PlanNode tiles = tileLoopOf(**loop, *name.number);
    for (int unit : unitsOf(nest))
      tiles.header().names.at(unit).suffix = tileSuffix(plan, unit, tiles.header().names.at(unit));
    tiles.children.push_back(std::move(nest));
    nest = std::move(tiles);
  }
  *loops.front() = std::move(nest);
}

} // namespace lw::steps
