// split(S2,i,k.tile) makes three statements of S2: S2.1 where i is below the present tile of k,
// S2.2 where it is within, and S2.3 where it is above. Parts that never run are left out.
#include "transforms/LoopChain.h"

#include <algorithm>

namespace lw::steps {

void split(const Step &step, Plan &plan, const StepContext &context) {
  NodePath path = pathToStatement(plan, step.words.front());
  int unit = path.back()->unit();
  auto loopAround = [&](StepLoop name) -> const PlanNode & {
    name.statement = step.words.front();
    return findLoop(plan, name);
  };
  const LoopName &compared = loopAround(step.loops[0]).header().names.at(unit);
  if (!compared.origin || !compared.suffix.empty() ||
      std::ranges::any_of(path, [](auto *node) { return node->tiling() != nullptr; }))
    throw UsageError(toString(step) +
                     " needs one of the statement's own counters, before it is in registers");
  std::vector<PlanNode> leaves;
  for (int part : splitUnit(plan, unit, compared.origin->variable, loopAround(step.loops[1]),
                            context.model.assumed()))
    leaves.push_back(leafNode(part));
  if (leaves.empty())
    throw unknown(plan.units[unit].nodes.front()->span, "this statement never runs");
  replaceLast(path, leaves);
  adoptParts(plan.units, plan.root);
}

} // namespace lw::steps
