#include "ir/IndexAlgebra.h"
#include "ir/MathFunctions.h"
#include "polyhedral/NodeSafety.h"
#include "polyhedral/Storage.h"
#include "transforms/Step.h"
#include "transforms/planner/KernelMapping.h"
#include "transforms/planner/MaskedVectors.h"
#include "transforms/planner/RegisterTiling.h"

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
/// Of independent sums or recurrences that run side by side, which covers the latency of a
/// multiply-add on two ports.
constexpr int64_t JammedChains = 8;
/// Of the statements that are copied to that end.
constexpr size_t MaxJammedNodes = 400;

const LoopChoice *choiceOf(const std::vector<LoopChoice> &choices, int unit, const Node *loop) {
  auto found = std::ranges::find_if(choices, [&](auto &choice) { return choice.at(unit) == loop; });
  return found == choices.end() ? nullptr : &*found;
}

/// Whether the heaviest unit, and those that its private values tie to it, could have `loop` last
/// and run its iterations side by side.
bool parallelWithTies(const Group &group, const Node *loop) {
  int lead = group.heaviest();
  std::set<int> tied{lead};
  for (const Group::Tie &tie : group.ties())
    if (std::ranges::count(tie.units, lead))
      tied.insert(tie.units.begin(), tie.units.end());
  return std::ranges::all_of(tied, [&](int unit) {
    return !std::ranges::count(group.freeLoops(unit), loop) ||
           group.parallelWhenInnermost(unit, loop);
  });
}

/// Whether each iteration already is a long block of an inner loop, and so fit for a work-item.
bool countsBlocks(const Model &model, const Node *loop) {
  constexpr int64_t LongBlock = 4096;
  return std::ranges::any_of(model.loops, [&](auto &entry) {
    const ExprPtr &start = entry.first->start;
    return start && encloses(loop, entry.first) &&
           slope(start->op == Op::Cast ? start->operands[0] : start, loop->variable) >= LongBlock;
  });
}

/// The heaviest unit's loop that vectors should run along, or null.
const Node *chooseLanes(const Group &group, const std::vector<LoopChoice> &parallel) {
  const CostModel &cost = group.planning().cost;
  int lead = group.heaviest();
  const Node *best = nullptr;
  for (const Node *loop : group.freeLoops(lead)) {
    int gathers = cost.gathers(lead, loop);
    bool independent =
        choiceOf(parallel, lead, loop) || (gathers == 0 && parallelWithTies(group, loop));
    if (independent && !countsBlocks(group.planning().model, loop) && std::abs(loop->step) == 1 &&
        group.trips(lead, loop) >= group.lanes() && (!best || gathers <= cost.gathers(lead, best)))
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
  loop.header().lanes = group.lanes();
  // Several vectors in flight hide the latency of what an inner loop carries.
  if (group.freeLoops(lead).size() > 1 && group.planning().cost.gathers(lead, choice.at(lead)) == 0)
    loop.header().vectors = group.units().size() <= 4 ? 4 : 2;
  return around(because(loop, "its iterations are independent"),
                sequentialNest(group.inside(loop)));
}

/// Gathering lanes costs more than it saves unless there is much to compute with them.
bool repaysGathers(const Group &group, const Node *lanes) {
  int lead = group.heaviest();
  int operations = costOf(group.planning().original.units[lead].nodes.front()->expr);
  return operations > 3 * group.planning().cost.gathers(lead, lanes);
}

/// Or gathers through subscripts that are not affine.
bool scatters(const Group &group, const Node *lanes) {
  const Planning &planning = group.planning();
  return std::ranges::any_of(planning.cost.referencesOf(group.heaviest()), [&](int index) {
    const Reference &reference = planning.model.references[index];
    return (reference.writes || !reference.affine()) && !planning.cost.privateValueOf(index) &&
           planning.cost.stride(index, lanes) == CostModel::Stride::Far;
  });
}

/// Several iterations of a parallel loop side by side, through inner loops that each wait for their
/// own last result.
std::optional<PlanNode> jamChains(const Group &group, const LoopChoice &choice) {
  int lead = group.heaviest();
  VariableSet streams;
  for (int unit : group.units())
    for (int index : group.planning().cost.referencesOf(unit))
      if (group.planning().cost.stride(index, choice.at(unit)) == CostModel::Stride::Far)
        streams.insert(group.planning().model.references[index].variable());
  int64_t copies = streams.size() > 1 ? JammedChains / 2 : JammedChains;
  // Processors overlap short chains by themselves.
  double chain = 1;
  for (const Node *loop : group.freeLoops(lead))
    chain *= loop == choice.at(lead) ? 1 : group.trips(lead, loop);
  if (!canJam(group) || chain <= JammedChains ||
      group.trips(lead, choice.at(lead)) < double(copies))
    return std::nullopt;
  PlanNode jammed = unrollAndJam(loopOver(group, choice, sequentialNest), copies);
  if (!group.allows(jammed))
    return std::nullopt;
  return because(jammed,
                 "independent sums or recurrences run side by side, which hides their latency");
}

/// Where each iteration of `loop` updates the same row, several of them share one pass over it.
PlanNode jamPasses(const Group &group, const PlanNode &loop) {
  const CostModel &cost = group.planning().cost;
  int lead = group.heaviest();
  std::vector<int> references = cost.referencesOf(lead);
  bool sameRow = std::ranges::any_of(references, [&](int index) {
    return group.planning().model.references[index].writes &&
           cost.stride(index, loop.header().origin) == CostModel::Stride::None;
  });
  if (!sameRow || group.units().size() > 1 || loop.children.front().role() != PlanNode::Vector ||
      !canJam(group) || group.trips(lead, loop.header().origin) < ShortLoop)
    return loop;
  PlanNode jammed = unrollAndJam(loop, JammedChains / 2);
  return group.allows(jammed)
             ? because(jammed, "several updates share one load and store of the row")
             : loop;
}

/// A conditional store is left to the compiler, which knows the processor's masked stores.
bool suitsLanes(const Group &group) {
  const Planning &planning = group.planning();
  return std::ranges::all_of(group.units(), [&](int index) {
    const Unit &unit = planning.original.units[index];
    const ExprPtr &statement = unit.nodes.front()->expr;
    return !obstacleToLanes(planning.model, planning.constraints, unit) &&
           !(statement && statement->conditional);
  });
}

std::vector<PlanNode> vectorNest(const Group &group);

std::vector<PlanNode> vectorPart(const Group &group) {
  int lead = group.heaviest();
  if (group.units().size() == 1)
    if (std::optional<TwoWayReuse> reuse = findTwoWayReuse(group, lead))
      if (PlanNode nest = registerNest(group, *reuse); group.allows(nest))
        return {nest};
  std::vector<LoopChoice> parallel = group.parallelLoops();
  if (std::optional<LoopChoice> masked = loopForMaskedLanes(group)) {
    // The parallel loops inside it stay there, where they share what the lanes have worked out.
    if (parallel.front() != *masked)
      return {loopOver(group, parallel.front(), vectorNest)};
    PlanNode loop = maskedVectorLoop(group, *masked);
    return {around(loop, sequentialNest(group.inside(loop)))};
  }
  const Node *lanes = chooseLanes(group, parallel);
  // Lowering gives that loop vectors of its own.
  if (const Planning &planning = group.planning();
      planning.target.hasMasks && (!lanes || planning.cost.gathers(lead, lanes) > 0) &&
      planning.cost.isExtremeAlongMemory(planning.original.units[lead].statements.front()))
    return nextLoop(group, vectorNest);
  if (parallel.size() == 1 && (!lanes || !repaysGathers(group, lanes)))
    if (std::optional<PlanNode> nest = jamChains(group, parallel.front()))
      return {*nest};
  if (!lanes ||
      (group.freeLoops(lead).size() == 1 && scatters(group, lanes) && !repaysGathers(group, lanes)))
    return nextLoop(group, vectorNest);
  for (const LoopChoice &choice : parallel)
    if (choice.at(lead) != lanes)
      return {loopOver(group, choice, vectorNest)};

  const CostModel &cost = group.planning().cost;
  bool canVectorize = !parallel.empty() && suitsLanes(group);
  bool lanesLast = canVectorize ? walksColumns(group, lanes) : cost.gathers(lead, lanes) == 0;
  if (lanesLast)
    for (const LoopChoice &choice : group.sequentialLoops())
      if (choice.at(lead) != lanes)
        return {jamPasses(group, loopOver(group, choice, vectorNest))};
  if (canVectorize)
    return {vectorLoop(group, parallel.front())};
  return nextLoop(group, vectorNest);
}

std::vector<PlanNode> vectorNest(const Group &group) {
  return eachPart(group, vectorPart);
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
    items *= std::max(1.0, group.trips(lead, choice.at(lead)) / double(size));
  };
  auto fairSize = [&](const LoopChoice &choice) -> int64_t {
    if (countsBlocks(group.planning().model, choice.at(lead)))
      return 1;
    double wanted = std::max(ItemsWanted, group.work() / WorkPerItem) / items;
    int64_t size = powerOfTwoBelow(group.trips(lead, choice.at(lead)) / wanted);
    return !lanes && parallel.size() == 1 ? std::max(size, JammedChains) : size;
  };
  for (const LoopChoice &choice : parallel)
    if (&choice != along && loops.size() + 1 < MaxWorkItemLoops &&
        (items < ItemsWanted || rowByRow || transposes))
      add(choice, transposes ? 32 : rowByRow ? 1 : fairSize(choice));
  if (rowByRow)
    add(*along, (cost.trips(lanes) > 1400 ? 64 : 32) * group.lanes());
  else if (transposes)
    add(*along, 64);
  else if (along && items < ItemsWanted)
    add(*along, std::max<int64_t>(4 * group.lanes(), fairSize(*along)));
  return loops;
}

/// The loops outside the lanes' own, and tiles of that one if they are too few.
std::vector<WorkItemLoop> tilesForMasks(const Group &group, const std::vector<LoopChoice> &parallel,
                                        const LoopChoice &lanes) {
  int lead = group.heaviest();
  double wanted = std::max(ItemsWanted, group.work() / WorkPerItem);
  std::vector<WorkItemLoop> loops;
  for (const LoopChoice &choice : parallel) {
    double trips = group.trips(lead, choice.at(lead));
    int64_t size =
        countsBlocks(group.planning().model, choice.at(lead)) ? 1 : powerOfTwoBelow(trips / wanted);
    loops.push_back({choice, choice == lanes
                                 ? std::clamp<int64_t>(size, int64_t(8) * group.lanes(), 1024)
                                 : size});
    wanted /= std::max(1.0, trips / double(size));
    if (choice == lanes || trips >= ItemsWanted || loops.size() == MaxWorkItemLoops)
      break;
  }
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
    int64_t longest = powerOfTwoBelow(MaxTileSpan / double(loop.header().stride));
    loop = tileLoopOf(loop, loop.header().stride == 1 ? loops.front().size
                                                      : std::min(loops.front().size, longest));
    loop.header().role = PlanNode::WorkItem;
  }
  loop.reason = "independent pieces for the cores to share";
  loops.erase(loops.begin());
  return {around(loop, workItems(group.inside(loop), loops, expand))};
}

} // namespace

int64_t powerOfTwoBelow(double value) {
  return int64_t(std::bit_floor(uint64_t(std::clamp(value, 1.0, 1e9))));
}

bool canJam(const Group &group) {
  const Planning &planning = group.planning();
  size_t size = 0;
  for (int unit : group.units()) {
    const Nodes &nodes = planning.original.units[unit].nodes;
    if (std::ranges::any_of(nodes, containsLoop))
      return false;
    walk(nodes, [&](const Node &part) { size += part.expr ? nodeCount(part.expr) : 0; });
    for (int index : planning.cost.referencesOf(unit))
      if (planning.cost.privateValueOf(index) &&
          planning.model.references[index].variable()->isArray())
        return false;
  }
  return size <= MaxJammedNodes;
}

std::vector<PlanNode> sequentialNest(const Group &group) {
  return eachPart(group, [](const Group &part) { return nextLoop(part, sequentialNest); });
}

std::vector<PlanNode> mapToCpu(const Group &group) {
  std::vector<LoopChoice> parallel = group.parallelLoops();
  auto mapTo = [&](const std::vector<WorkItemLoop> &loops, bool reorders) {
    return workItems(group, loops, reorders && expandedBytes(group, loops) <= MaxExpandedBytes);
  };
  if (std::optional<TwoWayReuse> reuse = findTwoWayReuse(group, group.heaviest()))
    if (std::vector<PlanNode> nest = mapTo(tilesForReuse(parallel, *reuse), true);
        holdsInRegisters(nest, group.planning().original, reuse->unit))
      return nest;
  if (std::optional<LoopChoice> masked = loopForMaskedLanes(group))
    return mapTo(tilesForMasks(group, parallel, *masked), false);
  const Node *lanes = chooseLanes(group, parallel);
  return mapTo(tilesForVectors(group, parallel, lanes), lanes && walksColumns(group, lanes));
}

std::vector<PlanNode> mapToOneCpuItem(const Group &group) {
  return vectorNest(group);
}

} // namespace lw
