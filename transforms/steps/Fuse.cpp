// fuse(i,j) makes one loop of neighbours. Iterations with equal values come together.
#include "transforms/LoopChain.h"

#include <algorithm>
#include <numeric>

namespace lw::steps {

void fuse(const Step &step, Plan &plan, const StepContext &) {
  for (size_t at = 1; at < step.loops.size(); ++at) {
    NodePath first = pathToLoop(plan, step.loops[0]), second = pathToLoop(plan, step.loops[at]);
    bool siblings = first.end()[-2] == second.end()[-2];
    if (siblings && second.back() < first.back())
      std::swap(first, second);
    if (!siblings || second.back() != first.back() + 1)
      throw UsageError("the loops of " + toString(step) + " do not follow each other directly" +
                       (siblings ? "" : "; fuse the loops around them first"));
    PlanNode &kept = *first.back(), &gone = *second.back();
    // Copies and registers are addressed by the variables of the loops around them.
    walk(gone, [&](const PlanNode &node) {
      if (node.tiling || node.strip || node.packed)
        throw UsageError(toString(step) + " must come before the steps that pack or unroll in it");
    });
    if (kept.stride != gone.stride || kept.falling != gone.falling || gone.points.empty())
      kept.points.clear();
    for (int unit : unitsOf(gone)) {
      isl::pw_aff value = gone.values.at(unit);
      kept.values.insert_or_assign(unit, kept.falling == gone.falling ? value : value.neg());
      kept.names[unit] = gone.names.at(unit);
      if (!kept.points.empty())
        kept.points.insert_or_assign(unit, gone.points.at(unit));
    }
    kept.stride = std::gcd(kept.stride, gone.stride);
    kept.remainder &= gone.remainder;
    std::ranges::move(gone.children, std::back_inserter(kept.children));
    replaceLast(second, {});
  }
}

} // namespace lw::steps
