// wrap(S1,k) puts the statement in a new loop k that has the one iteration 0. Skewed and shifted,
// that says where in a fused loop the statement runs.
#include "transforms/LoopChain.h"

namespace lw::steps {

void wrap(const Step &step, Plan &plan, const StepContext &) {
  NodePath path = pathToStatement(plan, step.words[0]);
  int unit = path.back()->unit();
  const std::string &name = step.words[1];
  for (const PlanNode *outer : path)
    if (outer->tiling() || (outer->nameFor(unit) && outer->nameFor(unit)->counter == name))
      throw UsageError(toString(step) + ": " + step.words[0] + " is in registers or in a loop '" +
                       name + "' already");
  PlanNode loop = loopNode(name, {{unit, constant(0)}});
  loop.header().names[unit] = {nullptr, name};
  replaceLast(path, {around(loop, {leafNode(unit)})});
}

} // namespace lw::steps
