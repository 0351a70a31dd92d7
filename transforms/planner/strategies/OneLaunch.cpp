// One kernel, whose work-items share out the outermost parallel loops.
#include "transforms/planner/HostPlanner.h"

namespace lw::strategies {

PlanNodes oneLaunch(const Offer &offer) {
  return offer.launch;
}

} // namespace lw::strategies
