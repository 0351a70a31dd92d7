// distribute(i) gives each statement and inner nest of the loop's body a copy of the loop.
// cut(S2,i) ends the loop, and those inside it, just before S2, and starts them anew.
#include "transforms/LoopChain.h"

namespace lw::steps {

namespace {

std::vector<PlanNode> piecesOf(const PlanNode &loop) {
  bool perfect = loop.children.size() == 1 && loop.children.front().isLoop();
  std::vector<PlanNode> pieces;
  for (const PlanNode &child : perfect ? piecesOf(loop.children.front()) : loop.children)
    pieces.push_back(around(loop, {child}));
  return pieces;
}

} // namespace

void distribute(const Step &step, Plan &plan, const StepContext &) {
  NodePath path = pathToLoop(plan, step.loops.front());
  std::vector<PlanNode> pieces = piecesOf(*path.back());
  if (pieces.size() == 1)
    throw unknown(plan.units[unitsOf(pieces.front()).front()].nodes.front()->span,
                  "this is all that the loop holds, so there is nothing to distribute");
  replaceLast(path, pieces);
}

void cut(const Step &step, Plan &plan, const StepContext &) {
  NodePath path = pathToStatement(plan, step.words.front());
  StepLoop name = step.loops.front();
  name.statement = step.words.front();
  for (size_t depth = pathToLoop(plan, name).size(); path.size() > depth;) {
    PlanNode *from = path.back();
    path.pop_back();
    PlanNode &loop = *path.back();
    if (!loop.isLoop())
      throw UsageError(toString(step) + " would cut through a packed copy; pack last");
    auto middle = loop.children.begin() + (from - loop.children.data());
    if (middle == loop.children.begin())
      continue;
    auto position = path.back() - path.end()[-2]->children.data();
    replaceLast(path, {around(loop, {loop.children.begin(), middle}),
                       around(loop, {middle, loop.children.end()})});
    path.back() = &path.end()[-2]->children[position + 1];
  }
}

} // namespace lw::steps
