// unroll-jam(i:4) runs four iterations of the loop together, side by side in its innermost bodies.
// The loop over those groups keeps the name, and the copies are called i.copy.
#include "transforms/LoopChain.h"

namespace lw {
namespace {

/// More would only make the code long.
constexpr int64_t MaxCopies = 64;

std::vector<PlanNode> withInnermost(const PlanNode &copies, const std::vector<PlanNode> &nodes) {
  std::vector<PlanNode> result;
  bool inRun = false;
  for (const PlanNode &node : nodes) {
    bool passes = node.isLoop() && !node.header().strip;
    if (passes)
      result.push_back(around(node, withInnermost(copies, node.children)));
    else if (inRun)
      result.back().children.push_back(node);
    else
      result.push_back(around(copies, {node}));
    inRun = !passes;
  }
  return result;
}

} // namespace

PlanNode unrollAndJam(const PlanNode &loop, int64_t count) {
  PlanNode strips = tileLoopOf(loop, count), copies = around(loop, {});
  strips.header().variable->name = loop.header().variable->name + "_strip";
  strips.header().jams = true;
  strips.header().role = std::exchange(copies.header().role, PlanNode::Sequential);
  strips.header().remainder = loop.header().remainder;
  copies.header().strip = strips.header().variable.get();
  copies.header().stripSpan = strips.header().stride;
  for (auto &[unit, name] : copies.header().names)
    name.suffix += ".copy";
  return around(strips, withInnermost(copies, loop.children));
}

void steps::unrollJam(const Step &step, Plan &plan, const StepContext &) {
  PlanNode &loop = findLoop(plan, step.loops.front());
  int64_t count = *step.loops.front().number, inside = 1;
  walk(loop, [&](const PlanNode &node) {
    if (node.tiling() || node.packed() || (&node == &loop && node.role() == PlanNode::Vector))
      throw UsageError(toString(step) + " must come before the steps that pack or vectorise it");
    if (node.isWithinStrip())
      inside = std::max(inside, node.header().stripSpan / node.header().stride);
  });
  if (count * inside > MaxCopies || loop.header().stride > INT32_MAX / count)
    throw UsageError(toString(step) + " is past the limit of " + std::to_string(MaxCopies) +
                     " copies of a statement, or of 2^31 values");
  loop = unrollAndJam(loop, count);
}

} // namespace lw
