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
constexpr double MaxChannels = 4;

size_t sizeOf(const Group &group) {
  size_t size = 0;
  for (int unit : group.units())
    walk(group.planning().original.units[unit].nodes,
         [&](const Node &node) { size += nodeCount(node.expr); });
  return size;
}

/// Whether a statement in a loop inside the lanes' own updates a variable.
bool hasRecurrence(const Group &group, const LoopChoice &choice) {
  const Planning &planning = group.planning();
  return std::ranges::any_of(group.units(), [&](int unit) {
    return std::ranges::any_of(planning.original.units[unit].statements, [&](int index) {
      const Statement &statement = planning.model.statements[index];
      const Node &node = *statement.node;
      return node.kind == Node::Statement && statement.loops.back() != choice.at(unit) &&
             mentions(node.expr->operands[1], variableSetBy(node));
    });
  });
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

/// Whether the two loops together walk along memory in all that the unit touches, as those over
/// pixels and their colours do (codegen/kernels/Channels.h).
bool walkTogether(const Group &group, int unit, const Node *pixels, const Node *channels) {
  const Planning &planning = group.planning();
  auto count = int64_t(planning.cost.trips(channels));
  return std::ranges::all_of(planning.cost.referencesOf(unit), [&](int index) {
    const Reference &reference = planning.model.references[index];
    bool moves = mentions(reference.expr, channels->variable);
    if (!moves || !reference.affine())
      return moves == mentions(reference.expr, pixels->variable);
    const auto &extents = planning.model.shapes.at(reference.variable()).extents;
    auto grows = [&](const std::optional<isl::pw_aff> &subscript, int64_t by) {
      return !involves(subscript->sub(named(pixels->variable).scale(by)), pixels->variable);
    };
    return planning.cost.stride(index, channels) == CostModel::Stride::Unit &&
           (grows(reference.subscripts.back(), count) ||
            (extents.size() > 1 && extents.back() && asConstant(*extents.back()) == count &&
             grows(reference.subscripts.end()[-2], 1)));
  });
}

/// Compilers find these themselves only where the channels' loop is innermost and plain.
std::optional<LoopChoice> loopOverPixels(const Group &group) {
  const auto &[model, constraints, plan, cost, target] = group.planning();
  std::vector<LoopChoice> parallel = group.parallelLoops();
  if (parallel.size() < 2)
    return std::nullopt;
  const LoopChoice &pixels = parallel.end()[-2], &channels = parallel.back();
  int lead = group.heaviest();
  const Node *outer = pixels.at(lead), *inner = channels.at(lead);
  bool suits = outer->step == 1 && inner->step == 1 && !cost.isGuess(inner) &&
               cost.trips(inner) <= MaxChannels && group.trips(lead, outer) >= 4 * group.lanes() &&
               startsTogether(group, pixels) &&
               (group.freeLoops(lead).back() != inner ||
                needsMasks(model, constraints, plan, group.units())) &&
               std::ranges::all_of(group.units(), [&](int unit) {
                 return pixels.at(unit) == outer && channels.at(unit) == inner &&
                        walkTogether(group, unit, outer, inner);
               });
  return suits ? std::optional(pixels) : std::nullopt;
}

} // namespace

std::optional<LoopChoice> loopForMaskedLanes(const Group &group) {
  const auto &[model, constraints, plan, cost, target] = group.planning();
  if (!target.hasMasks || sizeOf(group) > MaxNodes ||
      std::ranges::any_of(group.units(), [&](int unit) {
        return obstacleToMaskedLanes(group.planning().constraints,
                                     group.planning().original.units[unit])
            .has_value();
      }))
    return std::nullopt;
  if (std::optional<LoopChoice> pixels = loopOverPixels(group))
    return pixels;
  if (!needsMasks(model, constraints, plan, group.units()))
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
  // A long body without a recurrence has enough to overlap by itself.
  constexpr size_t LongBody = 60;
  bool overlaps = sizeOf(group) > LongBody && !diverges && !hasRecurrence(group, choice);
  loop.header().vectors = overlaps                                     ? 1
                          : 4 * sizeOf(group) <= MaxNodes && !diverges ? 4
                          : 2 * sizeOf(group) <= MaxNodes              ? 2
                                                                       : 1;
  return because(loop, "its iterations are independent, and masks let each take its own path");
}

} // namespace lw
