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
/// In iterations. The least is for guesses that are far too high.
constexpr int64_t LeastBlock = 1024, MaxBlock = 16384;
/// What a block hands over should fit the cache, and leave it enough iterations to share.
constexpr int64_t MaxBytesPerBlock = 512 << 10, MaxBytesPerIteration = MaxBytesPerBlock / 16;

int64_t bytesOf(const Variable &variable) {
  int64_t bytes = variable.type.bytes();
  for (const ExprPtr &extent : variable.extents)
    bytes *= extent && extent->op == Op::Integer ? extent->integer : MaxBytesPerBlock;
  return bytes;
}

} // namespace

PlanNodes orderedCommit(const Offer &offer) {
  auto &[planner, group, launch] = offer;
  const Planning &planning = group.planning();
  std::vector<LoopChoice> choices = launch.empty() && canTile(group) && group.units().size() > 1
                                        ? group.sequentialLoops()
                                        : std::vector<LoopChoice>();
  if (choices.empty())
    return {};
  const Node *loop = choices.front().at(group.heaviest());
  auto usersOf = [&](const PrivateValue &value) {
    return unitsUsing(planning.model, planning.original, value);
  };
  std::vector<const PrivateValue *> values;
  Group apart = group;
  for (const PrivateValue &value : planning.constraints.privates)
    if (!value.loops.empty() && value.loops.back() == loop &&
        bytesOf(*value.variable) <= MaxBytesPerIteration &&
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

  std::erase_if(values, [&](const PrivateValue *value) {
    return std::ranges::none_of(usersOf(*value), [&](int unit) { return ordered.contains(unit); });
  });
  int64_t bytes = 1;
  for (const PrivateValue *value : values)
    bytes += bytesOf(*value->variable);
  double each = group.work() / group.trips(group.heaviest(), loop);
  int64_t size = std::min(std::clamp(powerOfTwoBelow(WorkPerBlock / each), LeastBlock, MaxBlock),
                          powerOfTwoBelow(double(MaxBytesPerBlock) / double(bytes)));
  PlanNode blocks = because(
      tileLoopOf(group.header(choices.front(), PlanNode::Sequential), size),
      "threads compute a block, and what must keep its order follows while that is in the cache");
  Group inside = group.inside(blocks);
  for (const PrivateValue *value : values)
    inside.giveScratch(value);
  PlanNodes nodes{around(blocks, planner.plan(inside))};
  return group.allows({.children = nodes}) ? nodes : PlanNodes();
}

} // namespace lw::strategies
