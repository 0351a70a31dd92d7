// loopwright-lane-race: two work-items of a group use one element with no barrier between.
#include "tools/checks/LaneText.h"

namespace lw::checks {

Warnings laneRace(Subject &subject) {
  Warnings warnings;
  for (const lanes::Fault &fault : subject.laneFaults({lanes::Fault::Race})) {
    const lanes::Object &object = subject.program().objects[fault.object];
    std::string space = object.space == lanes::Space::Local ? "local" : "global";
    auto happens = [&](const lanes::Event &event) {
      return std::string(event.writes ? "written" : "read") + " here by " +
             laneText(fault, event.lane);
    };
    Finding finding{
        fault.own.where,
        "work-items of a group race on " + space + " memory '" + object.name + "'",
        {{fault.other.where, elementText(subject.program(), fault) + " is " + happens(fault.other) +
                                 launchText(fault)},
         {fault.own.where,
          "and " + happens(fault.own) + (fault.weakBarrier ? "" : ", with no barrier between")}}};
    if (fault.weakBarrier)
      finding.notes.push_back(
          {*fault.weakBarrier, "this barrier does not order " + space + " memory"});
    warnings.push_back({finding});
  }
  return warnings;
}

} // namespace lw::checks
