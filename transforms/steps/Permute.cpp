// permute(k,i,j) gives the places that the named loops hold to k, i and j, outermost first.
// interchange(i,j) is the permutation that swaps two loops.
#include "transforms/LoopChain.h"

namespace lw::steps {

void permute(const Step &step, Plan &plan, const StepContext &) {
  std::vector<PlanNode *> places = perfectlyNestedLoops(plan, step);
  std::vector<PlanNode> headers;
  headers.reserve(step.loops.size());
  for (const StepLoop &name : step.loops)
    headers.push_back(findLoop(plan, name));
  for (size_t at = 0; at < places.size(); ++at) {
    // Moving a vector keeps the addresses of its elements, and so the inner places.
    headers[at].children = std::move(places[at]->children);
    *places[at] = std::move(headers[at]);
  }
}

void interchange(const Step &step, Plan &plan, const StepContext &context) {
  Step swapped = step;
  if (nestedLoops(plan, step).front() == &findLoop(plan, step.loops.front()))
    std::swap(swapped.loops[0], swapped.loops[1]);
  permute(swapped, plan, context);
}

} // namespace lw::steps
