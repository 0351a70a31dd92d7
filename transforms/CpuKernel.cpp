#include "polyhedral/Storage.h"
#include "transforms/KernelMapping.h"
#include "transforms/RegisterTiling.h"

#include <algorithm>
#include <bit>

namespace lw {
namespace {

/// A work-item should run about this many statement instances, so that starting it costs little.
constexpr double WorkPerItem = 32768;
/// And there should be this many of them, so that cores finish together.
constexpr double ItemsWanted = 16;
/// Expanded scalars live on a work-item's stack.
constexpr int64_t MaxExpandedBytes = 1 << 20;
/// The bounds of a strided loop's tiles multiply sizes by this, which must not overflow.
constexpr double MaxTileSpan = 1 << 20;
/// A loop shorter than this leaves what it walks over in the cache.
constexpr double ShortLoop = 32;

int lanesFor(const Group &group) {
  int bytes = 1;
  for (int unit : group.units())
    bytes = std::max(bytes, group.planning().cost.elementBytes(unit));
  return group.planning().target.vectorBytes / bytes;
}

const LoopChoice *choiceOf(const std::vector<LoopChoice> &choices, int unit, const Node *loop) {
  auto found = std::ranges::find_if(choices, [&](auto &choice) { return choice.at(unit) == loop; });
  return found == choices.end() ? nullptr : &*found;
}

/// The heaviest unit's loop that vectors should run along, or null.
const Node *chooseLanes(const Group &group, const std::vector<LoopChoice> &parallel) {
  const CostModel &cost = group.planning().cost;
  int lead = group.heaviest();
  const Node *best = nullptr;
  for (const Node *loop : group.freeLoops(lead)) {
    int gathers = cost.gathers(lead, loop);
    bool independent =
        choiceOf(parallel, lead, loop) || (gathers == 0 && group.parallelWhenInnermost(lead, loop));
    if (independent && std::abs(loop->step) == 1 && cost.trips(loop) >= lanesFor(group) &&
        (!best || gathers <= cost.gathers(lead, best)))
      best = loop;
  }
  return best;
}

/// Whether a vector that ran through the other loops would walk down a column of some array. It is
/// then better to finish each row first; otherwise it is better to keep values in registers.
bool walksColumns(const Group &group, const Node *lanes) {
  const CostModel &cost = group.planning().cost;
  int lead = group.heaviest();
  // Gathered lanes walk along rows, and a whole tile of those would not stay in the cache.
  if (cost.gathers(lead, lanes) > 0)
    return false;
  for (const Node *loop : group.freeLoops(lead))
    for (int reference : cost.referencesOf(lead))
      if (loop != lanes && cost.trips(loop) > ShortLoop &&
          cost.stride(reference, lanes) == CostModel::Stride::Unit &&
          cost.stride(reference, loop) == CostModel::Stride::Far &&
          group.planning().model.references[reference].variable()->isArray() &&
          std::ranges::none_of(group.parallelLoops(), [&](auto &p) { return p.at(lead) == loop; }))
        return true;
  return false;
}

/// Statements of one loop body stay together if that costs neither a parallel loop.
bool shareLoops(const Group &first, const Group &second, const Group &both) {
  Nodes loops = both.freeLoops(both.heaviest());
  return !loops.empty() &&
         std::ranges::all_of(both.units(),
                             [&](int unit) {
                               return both.freeLoops(unit) == loops && !findTwoWayReuse(both, unit);
                             }) &&
         both.parallelLoops().size() >=
             std::max(first.parallelLoops().size(), second.parallelLoops().size());
}

using Planner = std::vector<PlanNode> (*)(const Group &);

PlanNode loopOver(const Group &group, const LoopChoice &choice, Planner contents) {
  PlanNode loop = group.header(choice, PlanNode::Sequential);
  return around(loop, contents(group.inside(loop)));
}

/// The group's next loop in source order, or its units if they need none.
std::vector<PlanNode> nextLoop(const Group &group, Planner contents) {
  if (std::vector<LoopChoice> choices = group.sequentialLoops(); !choices.empty())
    return {loopOver(group, choices.front(), contents)};
  std::vector<PlanNode> leaves;
  for (int unit : group.units()) {
    if (!group.freeLoops(unit).empty())
      throw unknown(group.planning().original.units[unit].nodes.front()->span,
                    "no loop order was found for this statement");
    leaves.push_back(leafNode(unit));
  }
  return leaves;
}

std::vector<PlanNode> eachPart(const Group &group, Planner plan) {
  std::vector<PlanNode> nodes;
  for (const Group &part : group.distribute(shareLoops))
    std::ranges::move(plan(part), std::back_inserter(nodes));
  return nodes;
}

PlanNode vectorLoop(const Group &group, const LoopChoice &choice) {
  int lead = group.heaviest();
  PlanNode loop = group.header(choice, PlanNode::Vector);
  loop.lanes = lanesFor(group);
  // Several vectors in flight hide the latency of what an inner loop carries.
  if (group.freeLoops(lead).size() > 1 && group.planning().cost.gathers(lead, choice.at(lead)) == 0)
    loop.vectors = group.units().size() <= 4 ? 4 : 2;
  return around(loop, sequentialNest(group.inside(loop)));
}

std::vector<PlanNode> vectorNest(const Group &group);

std::vector<PlanNode> vectorPart(const Group &group) {
  int lead = group.heaviest();
  if (group.units().size() == 1)
    if (std::optional<TwoWayReuse> reuse = findTwoWayReuse(group, lead))
      if (std::optional<PlanNode> nest = tileRegisters(group, *reuse))
        return {*nest};
  std::vector<LoopChoice> parallel = group.parallelLoops();
  const Node *lanes = chooseLanes(group, parallel);
  if (!lanes)
    return nextLoop(group, vectorNest);
  for (const LoopChoice &choice : parallel)
    if (choice.at(lead) != lanes)
      return {loopOver(group, choice, vectorNest)};

  const CostModel &cost = group.planning().cost;
  bool canVectorize = !parallel.empty() && std::ranges::all_of(group.units(), [&](int unit) {
    return cost.vectorizable(unit);
  });
  bool lanesLast = canVectorize ? walksColumns(group, lanes) : cost.gathers(lead, lanes) == 0;
  if (lanesLast)
    for (const LoopChoice &choice : group.sequentialLoops())
      if (choice.at(lead) != lanes)
        return {loopOver(group, choice, vectorNest)};
  if (canVectorize)
    return {vectorLoop(group, parallel.front())};
  return nextLoop(group, vectorNest);
}

std::vector<PlanNode> vectorNest(const Group &group) {
  return eachPart(group, vectorPart);
}

int64_t powerOfTwoBelow(double value) {
  return int64_t(std::bit_floor(uint64_t(std::clamp(value, 1.0, 1e9))));
}

struct WorkItemLoop {
  LoopChoice choice;
  int64_t size;
};

std::vector<WorkItemLoop> tilesForReuse(const std::vector<LoopChoice> &parallel,
                                        const TwoWayReuse &reuse) {
  std::vector<WorkItemLoop> loops;
  for (const LoopChoice &choice : parallel) {
    const Node *loop = choice.at(reuse.unit);
    loops.push_back({choice, loop == reuse.row      ? reuse.rowTileSize
                             : loop == reuse.column ? reuse.tiling.columnTileSize
                                                    : 1});
  }
  // Loops that are merely repeated around the block go outside, and are the first to be left out.
  std::ranges::stable_partition(loops, [](auto &loop) { return loop.size == 1; });
  if (loops.size() > MaxWorkItemLoops)
    loops.erase(loops.begin() + 1, loops.end() - (MaxWorkItemLoops - 1));
  return loops;
}

std::vector<WorkItemLoop>
tilesForVectors(const Group &group, const std::vector<LoopChoice> &parallel, const Node *lanes) {
  const CostModel &cost = group.planning().cost;
  int lead = group.heaviest();
  const LoopChoice *along = choiceOf(parallel, lead, lanes);
  bool rowByRow = along && walksColumns(group, lanes);
  bool transposes = along && parallel.size() > 1 && cost.gathers(lead, lanes) > 0 &&
                    group.freeLoops(lead).size() == parallel.size();
  std::vector<WorkItemLoop> loops;
  double items = 1;
  auto add = [&](const LoopChoice &choice, int64_t size) {
    loops.push_back({choice, size});
    items *= std::max(1.0, cost.trips(choice.at(lead)) / double(size));
  };
  auto fairSize = [&](const LoopChoice &choice) {
    double wanted = std::max(ItemsWanted, group.work() / WorkPerItem) / items;
    return powerOfTwoBelow(cost.trips(choice.at(lead)) / wanted);
  };
  for (const LoopChoice &choice : parallel)
    if (&choice != along && loops.size() + 1 < MaxWorkItemLoops &&
        (items < ItemsWanted || rowByRow || transposes))
      add(choice, transposes ? 32 : rowByRow ? 1 : fairSize(choice));
  if (rowByRow)
    add(*along, (cost.trips(lanes) > 1400 ? 64 : 32) * lanesFor(group));
  else if (transposes)
    add(*along, 64);
  else if (along && items < ItemsWanted)
    add(*along, std::max<int64_t>(4 * lanesFor(group), fairSize(*along)));
  return loops;
}

/// Of the scalars that statements of the group share, if each had a cell for every point of a tile.
int64_t expandedBytes(const Group &group, const std::vector<WorkItemLoop> &loops) {
  const Planning &planning = group.planning();
  int64_t total = 0;
  for (const PrivateValue &value : planning.constraints.privates) {
    std::vector<int> units = unitsUsing(planning.model, planning.original, value);
    if (!std::ranges::includes(group.units(), units))
      continue;
    int64_t bytes = value.variable->type.bytes();
    for (auto &[choice, size] : loops)
      bytes *= size * std::abs(choice.at(units.front())->step);
    total += bytes;
  }
  return total;
}

std::vector<PlanNode> workItems(const Group &group, std::vector<WorkItemLoop> loops, bool expand) {
  if (loops.empty()) {
    Group inner = group;
    if (expand)
      inner.allowExpansion();
    return vectorNest(inner);
  }
  PlanNode loop = group.header(loops.front().choice, PlanNode::WorkItem);
  if (loops.front().size > 1) {
    int64_t longest = powerOfTwoBelow(MaxTileSpan / double(loop.stride));
    loop = tileLoopOf(loop, loop.stride == 1 ? loops.front().size
                                             : std::min(loops.front().size, longest));
    loop.role = PlanNode::WorkItem;
  }
  loops.erase(loops.begin());
  return {around(loop, workItems(group.inside(loop), loops, expand))};
}

} // namespace

std::vector<PlanNode> sequentialNest(const Group &group) {
  return eachPart(group, [](const Group &part) { return nextLoop(part, sequentialNest); });
}

std::vector<PlanNode> mapToCpu(const Group &group) {
  std::vector<LoopChoice> parallel = group.parallelLoops();
  std::optional<TwoWayReuse> reuse = findTwoWayReuse(group, group.heaviest());
  const Node *lanes = reuse ? nullptr : chooseLanes(group, parallel);
  std::vector<WorkItemLoop> loops =
      reuse ? tilesForReuse(parallel, *reuse) : tilesForVectors(group, parallel, lanes);
  bool reorders = reuse || (lanes && walksColumns(group, lanes));
  return workItems(group, loops, reorders && expandedBytes(group, loops) <= MaxExpandedBytes);
}

std::vector<PlanNode> mapToOneCpuItem(const Group &group) {
  return vectorNest(group);
}

} // namespace lw
