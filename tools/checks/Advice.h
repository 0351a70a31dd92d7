// The advice of `interchange`, `tile` and `parallel`. Fixes to one nest would overlap, and each
// would make room for the next, so a nest gets one fix with all its steps.
#pragma once

#include "tools/checks/Check.h"
#include "transforms/Step.h"

namespace lw {

/// By check. A step is advised only where its warning would be shown.
std::map<std::string, Warnings> advise(Subject &subject);

/// Steps that the cost model likes, and the facts that their warning gives.
struct Proposal {
  std::vector<Step> steps;
  /// The outermost loop that they change, in the function's own tree.
  const Node *place;
  /// For a new order: the loop that is innermost now, and an access that it moves through memory.
  const Node *innermost = nullptr;
  ExprPtr access;
};

namespace checks {
Finding describeInterchange(const Proposal &proposal);
Finding describeTile(const Proposal &proposal);
Finding describeParallel(const Proposal &proposal);
} // namespace checks

} // namespace lw
