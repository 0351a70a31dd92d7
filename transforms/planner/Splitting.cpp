#include "transforms/planner/Splitting.h"
#include "polyhedral/Storage.h"
#include "transforms/planner/KernelMapping.h"
#include "transforms/planner/RegisterTiling.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// Each part becomes a nest in the output.
constexpr size_t MaxParts = 24;

std::optional<Pivot> splitInside(const Group &group, const LoopChoice &choice,
                                 const PlanNode &loop) {
  const Planning &planning = group.planning();
  std::vector<LoopChoice> parallel = group.parallelLoops();
  Pivot result{loop, group.inside(loop)};
  for (int whole : group.units()) {
    // Parts share a private value through memory outside their kernels.
    if (std::ranges::any_of(planning.cost.referencesOf(whole), [&](int index) {
          const PrivateValue *value = planning.cost.privateValueOf(index);
          return value && !group.hasScratch(value);
        }))
      return std::nullopt;
    for (const Node *along : group.freeLoops(whole)) {
      if (along == choice.at(whole) ||
          std::ranges::any_of(parallel, [&](auto &other) { return other.at(whole) == along; }))
        continue;
      for (int unit : std::vector(result.inner.units()))
        if (planning.original.units[unit].statements == planning.original.units[whole].statements)
          result.inner.split(unit, along);
      if (result.inner.units().size() > MaxParts)
        return std::nullopt;
    }
  }
  return result;
}

} // namespace

std::optional<Group> withScratchForLead(const Group &group) {
  const CostModel &cost = group.planning().cost;
  std::optional<Group> freed;
  for (int index : cost.referencesOf(group.heaviest()))
    if (const PrivateValue *value = cost.privateValueOf(index);
        value && !group.hasScratch(value) && fitsScratch(*value)) {
      if (!freed)
        freed = group;
      freed->giveScratch(value);
    }
  return freed;
}

std::optional<Pivot> splitAtBlocks(const Group &group) {
  int lead = group.heaviest();
  std::optional<TwoWayReuse> reuse = findTwoWayReuse(group, lead);
  if (!reuse || reuse->reductions.size() > 1)
    return std::nullopt;
  // The square block on the diagonal fits the first cache level.
  const Planning &planning = group.planning();
  int64_t size = powerOfTwoBelow(
      std::sqrt(double(planning.target.level1Bytes) / planning.cost.elementBytes(lead)));
  const Node *pivot = reuse->reductions.front();
  if (group.trips(lead, pivot) < double(4 * size))
    return std::nullopt;
  for (const LoopChoice &choice : group.sequentialLoops())
    if (choice.at(lead) == pivot)
      return splitInside(group, choice,
                         because(tileLoopOf(group.header(choice, PlanNode::Sequential), size),
                                 "beyond a block of pivots, the update is a product"));
  return std::nullopt;
}

std::optional<Pivot> splitAtSteps(const Group &group) {
  std::vector<LoopChoice> choices = group.sequentialLoops();
  if (group.units().size() > 1 || choices.empty() || group.freeLoops(group.heaviest()).size() < 2)
    return std::nullopt;
  return splitInside(group, choices.front(),
                     because(group.header(choices.front(), PlanNode::Sequential),
                             "away from the pivot's own row and column, a step is parallel"));
}

} // namespace lw
