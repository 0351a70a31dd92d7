// loopwright-lane-undefined: a value is defined under a narrower mask than it is used under.
#include "tools/checks/LaneText.h"

namespace lw::checks {

Warnings laneUndefined(Subject &subject) {
  using lanes::Fault;
  Warnings warnings;
  for (const Fault &fault : subject.laneFaults({Fault::Undefined, Fault::OneLaneFill})) {
    std::string name = "'" + subject.program().objects[fault.object].name + "'";
    std::string lanes = fault.entry->isKernel ? "work-items" : "lanes";
    Finding &finding = warnings.emplace_back(Finding{fault.own.where}).finding;
    if (fault.kind == Fault::OneLaneFill) {
      finding.message = name + " is filled lane by lane while only one lane is active";
      if (fault.other.where.line)
        finding.notes.push_back({fault.other.where, "the other lanes are switched off here"});
      continue;
    }
    finding.message = name + " is used by " + lanes + " for which it was never set";
    finding.notes = {
        {fault.own.where, laneText(fault, fault.own.lane) + " reads " +
                              elementText(subject.program(), fault) + " here" + launchText(fault)},
        {fault.other.where, fault.entry->isKernel
                                ? "this store leaves it out; " + laneText(fault, fault.other.lane) +
                                      " is among those that run it"
                                : "this depends on the lane, and only " +
                                      laneText(fault, fault.other.lane) + " is active here"}};
  }
  return warnings;
}

} // namespace lw::checks
