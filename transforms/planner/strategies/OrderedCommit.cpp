// Where only the last steps of each iteration must keep their order, as a floating-point scatter
// must, threads compute a block of iterations and one thread then commits it from the cache.
#include "polyhedral/Storage.h"
#include "transforms/planner/HostPlanner.h"
#include "transforms/planner/KernelMapping.h"

#include <algorithm>

namespace lw::strategies {
namespace {

/// Of the work, what must be parallel.
constexpr double LeastShare = 0.6;
/// In statement instances, which makes starting the threads a small part of it.
constexpr double WorkPerBlock = 1 << 20;
constexpr int64_t LeastBlock = 1024, MaxBlock = 16384, MaxBytesPerIteration = 512;

bool isSmall(const Variable &variable) {
  int64_t bytes = variable.type.bytes();
  for (const ExprPtr &extent : variable.extents)
    bytes *= extent->op == Op::Integer ? extent->integer : MaxBytesPerIteration;
  return bytes <= MaxBytesPerIteration;
}

} // namespace

PlanNodes orderedCommit(const Offer &offer) {
  auto &[planner, group, launch] = offer;
  const Planning &planning = group.planning();
  std::vector<LoopChoice> choices = group.sequentialLoops();
  if (!canTile(group) || choices.empty())
    return {};
  const Node *loop = choices.front().at(group.heaviest());
  auto usersOf = [&](const PrivateValue &value) {
    return unitsUsing(planning.model, planning.original, value);
  };
  std::vector<const PrivateValue *> values;
  Group apart = group;
  for (const PrivateValue &value : planning.constraints.privates)
    if (!value.loops.empty() && value.loops.back() == loop && isSmall(*value.variable) &&
        std::ranges::includes(group.units(), usersOf(value)))
      apart.giveScratch(values.emplace_back(&value));
  if (values.empty() ||
      std::ranges::any_of(choices.front(), [&](auto &own) { return own.second != loop; }))
    return {};

  std::set<int> ordered;
  double share = 1;
  for (const Group &part : apart.distribute([](auto &&...) { return false; }))
    if (std::ranges::none_of(part.parallelLoops(),
                             [&](auto &own) { return own.at(part.heaviest()) == loop; })) {
      ordered.insert(part.units().begin(), part.units().end());
      share -= part.work() / group.work();
    }
  if (share < LeastShare)
    return {};

  double each = group.work() / group.trips(group.heaviest(), loop);
  PlanNode blocks = because(
      tileLoopOf(group.header(choices.front(), PlanNode::Sequential),
                 std::clamp(powerOfTwoBelow(WorkPerBlock / each), LeastBlock, MaxBlock)),
      "threads compute a block, and what must keep its order follows while that is in the cache");
  Group inside = group.inside(blocks);
  for (const PrivateValue *value : values)
    if (std::ranges::any_of(usersOf(*value), [&](int unit) { return ordered.contains(unit); }))
      inside.giveScratch(value);
  PlanNodes nodes{around(blocks, planner.plan(inside))};
  return group.allows({.children = nodes}) ? nodes : PlanNodes();
}

} // namespace lw::strategies
