// pack(B,k.tile) starts each iteration of the loop with a dense copy of what it reads of B.
#include "transforms/LoopChain.h"

#include <algorithm>

namespace lw::steps {

void pack(const Step &step, Plan &plan, const StepContext &context) {
  NodePath path = pathToLoop(plan, step.loops.front());
  PlanNode &loop = *path.back();
  const Variable *array = nullptr;
  for (int unit : unitsOf(loop))
    for (int statement : plan.units[unit].statements)
      for (int index : context.model.statements[statement].references) {
        const Reference &read = context.model.references[index];
        if (read.writes || !read.variable()->isArray() ||
            read.variable()->name != step.words.front())
          continue;
        if (!read.exact() || read.openEnded)
          throw unknown(read.expr->span,
                        "data decides which elements this reads, so they cannot be copied ahead");
        if (std::ranges::any_of(context.constraints.privates,
                                [&](auto &value) { return value.variable == read.variable(); }))
          throw unknown(read.expr->span, "each iteration has its own copy of this array already");
        array = read.variable();
      }
  if (!array)
    throw UsageError(toString(step) + ": the loop reads no array called '" + step.words.front() +
                     "'");
  bool taken = std::ranges::any_of(path, [&](auto *node) {
    return node->role() == PlanNode::Vector || node->packed() == array;
  });
  walk(loop, [&](const PlanNode &node) { taken |= node.tiling() || node.packed() == array; });
  if (taken)
    throw UsageError(toString(step) + ": the array is packed already, or the loop is in vectors");
  loop.children = {around(PlanNode{PlanNode::Pack{array}}, std::move(loop.children))};
}

} // namespace lw::steps
