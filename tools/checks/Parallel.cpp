// loopwright-parallel: a loop with enough work for threads carries no dependence.
#include "tools/checks/Advice.h"

namespace lw::checks {

Finding describeParallel(const Proposal &proposal) {
  return {headOf(*proposal.place),
          "this loop has enough work for threads; " + toString(proposal.steps) + " is legal"};
}

Warnings parallel(Subject &subject) {
  return subject.advice("parallel");
}

} // namespace lw::checks
