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
      if (node.tiling() || node.isWithinStrip() || node.packed())
        throw UsageError(toString(step) + " must come before the steps that pack or unroll in it");
    });
    if (kept.header().stride != gone.header().stride ||
        kept.header().falling != gone.header().falling || gone.header().points.empty())
      kept.header().points.clear();
    for (int unit : unitsOf(gone)) {
      isl::pw_aff value = gone.header().values.at(unit);
      kept.header().values.insert_or_assign(
          unit, kept.header().falling == gone.header().falling ? value : value.neg());
      kept.header().names[unit] = gone.header().names.at(unit);
      if (!kept.header().points.empty())
        kept.header().points.insert_or_assign(unit, gone.header().points.at(unit));
    }
    kept.header().stride = std::gcd(kept.header().stride, gone.header().stride);
    kept.header().remainder &= gone.header().remainder;
    std::ranges::move(gone.children, std::back_inserter(kept.children));
    replaceLast(second, {});
  }
}

} // namespace lw::steps
