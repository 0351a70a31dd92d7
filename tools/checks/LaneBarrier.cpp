// loopwright-lane-barrier: some work-items of a group reach a barrier and others do not.
#include "tools/checks/LaneText.h"

namespace lw::checks {

Warnings laneBarrier(Subject &subject) {
  Warnings warnings;
  for (const lanes::Fault &fault : subject.laneFaults({lanes::Fault::Barrier}))
    warnings.push_back(
        {{fault.own.where,
          "only some work-items of a group reach this barrier",
          {{fault.other.where,
            laneText(fault, fault.own.lane) + " and " + laneText(fault, fault.other.lane) +
                (fault.onData ? " test different data here" : " part ways here") +
                launchText(fault)}}}});
  return warnings;
}

} // namespace lw::checks
