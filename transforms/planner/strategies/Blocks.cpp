// Frees the heaviest statement of a shared scalar, or splits it at blocks of a pivot, if the bulk
// of the work then runs from registers and in one launch would not.
#include "transforms/planner/HostPlanner.h"
#include "transforms/planner/RegisterTiling.h"
#include "transforms/planner/Splitting.h"

namespace lw::strategies {

PlanNodes blocks(const Offer &offer) {
  auto &[planner, group, launch] = offer;
  const Plan &original = group.planning().original;
  int lead = group.heaviest();
  if (callsHost(group) || holdsInRegisters(launch, original, lead) || !findTwoWayReuse(group, lead))
    return {};
  PlanNodes nodes;
  if (std::optional<Group> freed = withScratchForLead(group))
    nodes = planner.plan(*freed);
  else if (std::optional<Pivot> pivot = splitAtBlocks(group))
    nodes = {around(pivot->loop, planner.plan(pivot->inner))};
  bool gains = holdsInRegisters(nodes, original, lead);
  return gains && group.allows({.children = nodes}) ? nodes : PlanNodes();
}

} // namespace lw::strategies
