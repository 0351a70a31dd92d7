// The advice of `interchange`, `tile` and `parallel`. Fixes to one nest would overlap, and each
// would make room for the next, so a nest gets one fix with all its steps.
#pragma once

#include "tools/checks/Check.h"
#include "transforms/Step.h"

namespace lw {

/// By check. A step is advised only where its warning would be shown.
std::map<std::string, Warnings> advise(Subject &subject);

/// A step that the cost model likes, and the facts that its warning gives.
struct Proposal {
  Step step;
  /// The outermost loop that it changes, in the function's own tree.
  const Node *place;
  /// The loop that is innermost without the step, and an access that it moves through memory.
  const Node *innermost = nullptr;
  ExprPtr access;
};

namespace checks {
Finding describeInterchange(const Proposal &proposal);
Finding describeTile(const Proposal &proposal);
Finding describeParallel(const Proposal &proposal);
} // namespace checks

} // namespace lw
