// Parts the heaviest statement from those that share its scalars, if the work-items of a GPU's
// groups can then cooperate on it.
#include "transforms/planner/HostPlanner.h"
#include "transforms/planner/KernelMapping.h"
#include "transforms/planner/Splitting.h"

#include <algorithm>

namespace lw::strategies {
namespace {

bool usesWorkGroups(const PlanNodes &nodes) {
  return std::ranges::any_of(nodes, [](const PlanNode &node) {
    return node.tiling() || node.role() == PlanNode::Combining || usesWorkGroups(node.children);
  });
}

} // namespace

PlanNodes workGroups(const Offer &offer) {
  auto &[planner, group, launch] = offer;
  std::optional<Group> freed =
      launch.empty() || usesWorkGroups(launch) ? std::nullopt : withScratchForLead(group);
  if (!freed || !needsWorkGroups(freed->only({group.heaviest()})))
    return {};
  PlanNodes nodes = planner.plan(*freed);
  return usesWorkGroups(nodes) && group.allows({.children = nodes}) ? nodes : PlanNodes();
}

} // namespace lw::strategies
