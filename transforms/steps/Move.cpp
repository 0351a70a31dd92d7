// move(S2,S1) puts the nest of S2 in front of that of S1, within the loops that they share.
#include "transforms/LoopChain.h"

#include <algorithm>

namespace lw::steps {

void move(const Step &step, Plan &plan, const StepContext &) {
  NodePath moved = pathToStatement(plan, step.words[0]),
           other = pathToStatement(plan, step.words[1]);
  auto [from, to] = std::ranges::mismatch(moved, other);
  if (from == moved.end())
    throw UsageError(toString(step) + " names one statement twice");
  if (*to < *from)
    std::rotate(*to, *from, *from + 1);
}

} // namespace lw::steps
