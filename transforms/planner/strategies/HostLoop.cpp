// A loop that must run in order stays on the host, and launches the parallel work inside it.
#include "transforms/planner/HostPlanner.h"

namespace lw::strategies {

PlanNodes hostLoop(const Offer &offer) {
  // How many host loops deep the search for parallel work looks.
  constexpr int Lookahead = 3;
  std::optional<PlanNode> loop = offer.planner.bestHostLoop(offer.group, Lookahead).loop;
  if (!loop)
    return {};
  return {around(*loop, offer.planner.plan(offer.group.inside(*loop)))};
}

} // namespace lw::strategies
