// loopwright-tile: data leaves the cache before the nest comes back to it.
#include "tools/checks/Advice.h"

namespace lw::checks {

Finding describeTile(const Proposal &proposal) {
  return {headOf(*proposal.place), "this nest loads cache lines again that tiles would keep; " +
                                       toString(proposal.steps) + " is legal"};
}

Warnings tile(Subject &subject) {
  return subject.advice("tile");
}

} // namespace lw::checks
