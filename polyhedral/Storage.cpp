#include "polyhedral/Storage.h"

#include <algorithm>

namespace lw {

bool fitsScratch(const PrivateValue &value) {
  return !value.variable->isArray() && value.loops.size() <= 2;
}

std::vector<int> unitsUsing(const Model &model, const Plan &plan, const PrivateValue &value) {
  std::vector<int> unitOf = unitsOfStatements(model, plan);
  std::set<int> units;
  for (int reference : value.references)
    units.insert(unitOf[model.references[reference].statement]);
  return {units.begin(), units.end()};
}

std::optional<Placement> place(const Model &model, const Plan &plan,
                               const std::vector<PlanPath> &paths, const PrivateValue &value,
                               bool canAllocate) {
  std::vector<int> units;
  for (int whole : unitsUsing(model, plan, value))
    for (int unit = 0; unit < int(paths.size()); ++unit)
      if (!paths[unit].empty() && plan.units[unit].statements == plan.units[whole].statements)
        units.push_back(unit);
  PlanPath shared = paths[units.front()];
  for (int unit : units)
    shared.erase(std::ranges::mismatch(shared, paths[unit]).in1, shared.end());

  // A loop encloses whole lives of the value only if it is one function, in all the units, of the
  // counters that tell the lives apart.
  size_t depth = std::min(value.loops.size(), plan.units[units.front()].loops.size());
  Variables lives = countersOf({value.loops.begin(), value.loops.begin() + depth});
  auto cutsLives = [&](const PlanNode *node) {
    return node->isLoop() && std::ranges::any_of(units, [&](int unit) {
             const isl::pw_aff &own = node->header().values.at(unit);
             const Nodes &loops = plan.units[unit].loops;
             return asConstant(own.sub(node->header().values.at(units.front()))) != 0 ||
                    std::any_of(loops.begin() + depth, loops.end(),
                                [&](const Node *loop) { return involves(own, loop->variable); });
           });
  };
  shared.erase(std::ranges::find_if(shared, cutsLives), shared.end());

  Placement placement{.scope = shared.back(), .insideUnit = shared.back()->is<PlanNode::Leaf>()};
  std::vector<isl::pw_aff> outer;
  for (const PlanNode *node : shared)
    if (node->isLoop())
      outer.push_back(node->header().values.at(units.front()));
  for (const Variable *counter : lives) {
    isl::map livesInScope = image(tuple("life", lives), outer).reverse();
    // Cells are told apart by each expanded counter, so later ones may follow from it.
    outer.push_back(named(counter));
    if (livesInScope.apply_range(image(tuple("life", lives), {named(counter)})).is_single_valued())
      continue;
    if (canAllocate) {
      placement.expansions.push_back({counter, nullptr});
      continue;
    }
    auto tile = std::find_if(shared.rbegin(), shared.rend(), [&](const PlanNode *node) {
      return node->isLoop() && node->header().points.contains(units.front()) &&
             isCounter(node->header().points.at(units.front()), counter);
    });
    auto hasKernel = [](const PlanPath &path) {
      return std::ranges::any_of(path, &PlanNode::is<PlanNode::Kernel>);
    };
    if (tile == shared.rend() &&
        (!fitsScratch(value) || hasKernel(shared) || !hasKernel(paths[units.front()])))
      return std::nullopt;
    placement.expansions.push_back({counter, tile == shared.rend() ? nullptr : *tile});
  }
  // Threads must not reuse each other's cells.
  if (canAllocate && !placement.expansions.empty() &&
      std::ranges::count(shared, PlanNode::Parallel, &PlanNode::role)) {
    placement.expansions.clear();
    for (const Variable *counter : lives)
      placement.expansions.push_back({counter, nullptr});
  }
  return placement;
}

} // namespace lw
