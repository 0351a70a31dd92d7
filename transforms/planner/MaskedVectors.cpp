#include "transforms/planner/MaskedVectors.h"
#include "polyhedral/NodeSafety.h"
#include "transforms/planner/Timing.h"

#include <algorithm>

namespace lw {
namespace {

/// The prediction is rough, so a small gain is not worth the text.
constexpr double LeastGain = 1.3;
/// Of the statements, times the vectors that each is written out for.
constexpr size_t MaxNodes = 600;

size_t sizeOf(const Group &group) {
  size_t size = 0;
  for (int unit : group.units())
    walk(group.planning().original.units[unit].nodes,
         [&](const Node &node) { size += nodeCount(node.expr); });
  return size;
}

/// The lanes of an inner loop must start together.
bool startsTogether(const Group &group, const LoopChoice &choice) {
  const Model &model = group.planning().model;
  return std::ranges::all_of(group.units(), [&](int unit) {
    const Node *lanes = choice.at(unit);
    return std::ranges::none_of(model.loops, [&](auto &entry) {
      const Node *inner = entry.first;
      return inner != lanes && encloses(lanes, inner) && anyNode(inner->start, [&](const Expr &e) {
               return e.variable == lanes->variable || model.usage.assigned.contains(e.variable);
             });
    });
  });
}

} // namespace

std::optional<LoopChoice> loopForMaskedLanes(const Group &group) {
  const auto &[model, constraints, plan, cost, target] = group.planning();
  if (!target.hasMasks || !needsMasks(model, constraints, plan, group.units()) ||
      sizeOf(group) > MaxNodes || std::ranges::any_of(group.units(), [&](int unit) {
        return obstacleToMaskedLanes(group.planning().constraints,
                                     group.planning().original.units[unit])
            .has_value();
      }))
    return std::nullopt;
  Timing timing(model, constraints, cost, target);
  int lead = group.heaviest(), lanes = group.lanes();
  std::optional<LoopChoice> best;
  double bestGain = LeastGain;
  for (const LoopChoice &choice : group.parallelLoops()) {
    if (std::abs(choice.at(lead)->step) != 1 || group.trips(lead, choice.at(lead)) < lanes ||
        !startsTogether(group, choice))
      continue;
    double before = 0, after = 0;
    for (int unit : group.units())
      for (int index : plan.units[unit].statements) {
        before += timing.instancesOf(index) * timing.original(index);
        after += timing.instancesOf(index) * timing.inMaskedLanes(index, choice.at(unit), lanes);
      }
    // Among equals the innermost loop is the likeliest to run along memory.
    if (before / after >= bestGain) {
      best = choice;
      bestGain = before / after;
    }
  }
  return best;
}

PlanNode maskedVectorLoop(const Group &group, const LoopChoice &choice) {
  PlanNode loop = group.header(choice, PlanNode::Vector);
  loop.header().lanes = group.lanes();
  // Several vectors in flight hide the latency of what an inner loop carries.
  // Lanes that leave a loop at different times wait for the slowest, and have masks to keep too.
  const Model &model = group.planning().model;
  bool diverges = std::ranges::any_of(model.dataTests, [&](const Node *test) {
    return test->kind == Node::Loop && encloses(choice.begin()->second, test);
  });
  loop.header().vectors = 4 * sizeOf(group) <= MaxNodes && !diverges ? 4
                          : 2 * sizeOf(group) <= MaxNodes            ? 2
                                                                     : 1;
  return because(loop, "its iterations are independent, and masks let each take its own path");
}

} // namespace lw
