// Splits a statement that overwrites what it reads at each step's own row and column, where that
// leaves nearly all of the step parallel.
#include "transforms/planner/HostPlanner.h"
#include "transforms/planner/Splitting.h"

namespace lw::strategies {

PlanNodes pivot(const Offer &offer) {
  auto &[planner, group, launch] = offer;
  bool isWhole = !group.planning().original.units[group.heaviest()].part;
  if (callsHost(group) || !isWhole || group.work() < planner.launchCost)
    return {};
  std::optional<Pivot> split = splitAtSteps(group);
  if (!split || planner.parallelShare(group.inside(split->loop), 0) > 0 ||
      planner.parallelShare(split->inner, 0) < 0.9)
    return {};
  return {around(split->loop, planner.plan(split->inner))};
}

} // namespace lw::strategies
