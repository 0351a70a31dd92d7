// loopwright-interchange: the innermost loop strides through memory, and another one would not.
#include "tools/checks/Advice.h"

namespace lw::checks {

Finding describeInterchange(const Proposal &proposal) {
  return {
      headOf(*proposal.place),
      "the innermost loop walks '" + proposal.access->variable->name + "' against its layout; " +
          toString(proposal.steps) + " is legal",
      {{proposal.access->span, "each iteration of '" + proposal.innermost->variable->name +
                                   "' takes " + proposal.access->text + " to another cache line"}}};
}

Warnings interchange(Subject &subject) {
  return subject.advice("interchange");
}

} // namespace lw::checks
