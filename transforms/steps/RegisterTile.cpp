// register-tile(i:6,j:8) keeps a block of 6 by 8 accumulators in vector registers through the
// statement's other loops, and packs its operands. Tiles of j and of the reduction around it set
// how much is packed at a time; where there are none it adds its own.
#include "transforms/LoopChain.h"
#include "transforms/planner/RegisterTiling.h"

#include <algorithm>

namespace lw::steps {

void registerTile(const Step &step, Plan &plan, const StepContext &context) {
  const PlanNode &inner = *perfectlyNestedLoops(plan, step).back();
  CostModel cost(context.model, context.constraints, plan);
  std::vector<int> units = unitsOf(inner);
  int unit =
      *std::ranges::max_element(units, {}, [&](int each) { return plan.units[each].loops.size(); });
  Span where = plan.units[unit].nodes.front()->span;
  auto sourceOf = [&](const StepLoop &name) {
    return findLoop(plan, name).header().names.at(unit).origin;
  };
  BlockShape shape{sourceOf(step.loops[0]), sourceOf(step.loops[1]), int(*step.loops[0].number),
                   int(*step.loops[1].number)};

  // The statement's neighbours, such as one that clears the accumulator, get loops of their own.
  Step whole = step;
  for (StepLoop &name : whole.loops)
    name.statement = plan.units[unit].name;
  NodePath path = pathToStatement(plan, plan.units[unit].name);
  auto isPoints = [](const PlanNode *node) {
    return node->isLoop() && node->header().tileLevel == 0 && !node->header().strip;
  };
  auto first = std::find_if_not(path.rbegin() + 1, path.rend(), isPoints).base();
  auto named = std::ranges::find(path, nestedLoops(plan, whole).front());
  if (first > named || path.end()[-2]->children.size() > 1)
    throw unknown(where,
                  "this statement shares its innermost loop, or has tiles or copies inside "
                  "the named loops; distribute the loop, and name the loops within the tiles");
  while (first < named && (*first)->children.size() > 1)
    ++first;
  whole.loops.clear();
  for (auto loop = first; loop + 1 != path.end(); ++loop)
    whole.loops.push_back(
        {.counter = (*loop)->header().names.at(unit).counter, .statement = plan.units[unit].name});
  perfectlyNestedLoops(plan, whole);
  path = pathToLoop(plan, whole.loops.front());

  Planning planning{context.model, context.constraints, plan, cost, context.target};
  Group group = Group(planning).only({unit});
  for (size_t at = 0; at + 1 < path.size(); ++at)
    if (path[at]->isLoop())
      group = group.withinAll(around(*path[at], {}));
  std::optional<TwoWayReuse> reuse = findTwoWayReuse(group, unit, shape);
  if (!reuse)
    throw unknown(where,
                  "this is no update of one element from values that are each fixed along one "
                  "of the two loops, or the block is not 1 to 16 rows of 1 to 8 whole vectors");
  replaceLast(path, {registerNest(group, *reuse)});
}

} // namespace lw::steps
