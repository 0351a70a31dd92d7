#include "transforms/planner/WorkGroups.h"
#include "polyhedral/Storage.h"
#include "transforms/planner/KernelMapping.h"
#include "transforms/planner/RegisterTiling.h"

#include <algorithm>

namespace lw {
namespace {

/// Groups have 128 work-items, which GPUs allow even to kernels with many registers.
constexpr int GroupRows = 8, GroupColumns = 16;
/// The longest side of a tile. Each value that is loaded serves this many results.
constexpr int64_t MaxTileSide = 64;
/// OpenCL promises 32 KiB. Less lets several groups share a compute unit.
constexpr int64_t LocalBytes = 24 << 10;
/// Of reduction iterations between two barriers.
constexpr int64_t MaxChunk = 32;
/// For a sum with no parallel loop around it.
constexpr int SumGroups = 512;

int64_t bytesPerStep(const RegisterTiling &tiling) {
  int64_t bytes = 0;
  for (const RegisterTiling::Side *side : {&tiling.rows, &tiling.columns})
    for (const ExprPtr &operand : side->operands)
      bytes += (side->width + 1) * operand->type.bytes();
  return bytes;
}

/// Leaves outer reduction loops out of the block until one chunk fits. False if none ever does.
bool fitLocalMemory(TwoWayReuse &reuse) {
  auto &depths = reuse.tiling.depths;
  int64_t room = std::min(MaxChunk, LocalBytes / bytesPerStep(reuse.tiling));
  for (; !depths.empty();
       depths.erase(depths.begin()), reuse.reductions.erase(reuse.reductions.begin())) {
    int64_t inner = 1;
    for (size_t at = 1; at < depths.size(); ++at)
      inner *= depths[at].extent;
    if (inner <= room) {
      depths.front().extent = powerOfTwoBelow(double(room) / double(inner));
      return true;
    }
  }
  return false;
}

/// The choice of a source loop that all the units lie in.
std::optional<LoopChoice> sharedLoop(const Group &group, const Node *loop) {
  LoopChoice choice;
  for (int unit : group.units()) {
    if (!std::ranges::count(group.freeLoops(unit), loop))
      return std::nullopt;
    choice[unit] = loop;
  }
  return choice;
}

/// Those of the group whose elements none of its free loops moves.
std::vector<Accumulation> fixedAccumulations(const Group &group) {
  const Planning &planning = group.planning();
  std::vector<Accumulation> fixed;
  for (int unit : group.units())
    for (const Accumulation &accumulation : planning.constraints.accumulations) {
      const Unit &own = planning.original.units[unit];
      if (own.part || !std::ranges::count(own.statements, accumulation.statement))
        continue;
      Nodes moving = group.freeLoops(unit);
      const Nodes &all = planning.model.statements[accumulation.statement].loops;
      moving.insert(moving.end(), all.begin() + own.loops.size(), all.end());
      int write = accumulation.references.front();
      const PrivateValue *value = planning.cost.privateValueOf(write);
      bool isLocal =
          value && std::ranges::includes(group.units(),
                                         unitsUsing(planning.model, planning.original, *value));
      if (!isLocal && std::ranges::all_of(moving, [&](const Node *loop) {
            return planning.cost.stride(write, loop) == CostModel::Stride::None;
          }))
        fixed.push_back(accumulation);
    }
  return fixed;
}

} // namespace

std::optional<PlanNode> productInGroups(const Group &group) {
  int unit = group.units().front();
  std::optional<TwoWayReuse> reuse =
      group.units().size() == 1 ? findTwoWayReuse(group, unit) : std::nullopt;
  Nodes parallel;
  for (const LoopChoice &choice : reuse ? group.parallelLoops() : std::vector<LoopChoice>())
    parallel.push_back(choice.at(unit));
  if (!reuse || !std::erase(parallel, reuse->row) || !std::erase(parallel, reuse->column))
    return std::nullopt;
  auto sideOf = [&](const Node *loop, int lanes) {
    return int(
        std::clamp<int64_t>(powerOfTwoBelow(2 * group.trips(unit, loop) - 1), lanes, MaxTileSide));
  };
  reuse->tiling.rows.width = sideOf(reuse->row, reuse->tiling.groupRows = GroupRows);
  reuse->tiling.columns.width = sideOf(reuse->column, reuse->tiling.groupColumns = GroupColumns);
  if (!fitLocalMemory(*reuse))
    return std::nullopt;

  auto tiling = std::make_shared<RegisterTiling>(reuse->tiling);
  auto loopOver = [&](const Node *source, PlanNode::Role role) {
    return group.header({{unit, source}}, role);
  };
  std::vector<PlanNode> nest;
  const Node *batch = parallel.empty() ? nullptr : parallel.front();
  if (batch)
    nest.push_back(loopOver(batch, PlanNode::WorkItem));
  for (auto [side, loop] :
       {std::pair(&tiling->rows, reuse->row), {&tiling->columns, reuse->column}}) {
    nest.push_back(tileLoopOf(loopOver(loop, PlanNode::WorkItem), side->width));
    nest.back().header().role = PlanNode::WorkItem;
    side->strip = nest.back().header().variable.get();
  }
  for (const Node *loop : group.freeLoops(unit))
    if (loop != batch && loop != reuse->row && loop != reuse->column &&
        !std::ranges::count(reuse->reductions, loop))
      nest.push_back(loopOver(loop, PlanNode::Sequential));
  // The copies are made a chunk at a time, but are checked as if they were made all at once: the
  // accumulators reach memory only after the last chunk.
  nest.insert(nest.end(), {{PlanNode::PackColumns{{tiling}}},
                           {PlanNode::PackRows{{tiling}}},
                           {PlanNode::Registers{{tiling}}}});
  for (const Node *loop : reuse->reductions)
    nest.push_back(loopOver(loop, PlanNode::Sequential));
  for (const Node *loop : {reuse->row, reuse->column})
    nest.push_back(loopOver(loop, PlanNode::Parallel));
  PlanNode result = around(nest, {leafNode(unit)});
  return group.allows(result) ? std::optional(result) : std::nullopt;
}

std::optional<PlanNode> sumInGroups(const Group &group) {
  const CostModel &cost = group.planning().cost;
  if (group.planning().constraints.accumulations.empty())
    return std::nullopt;
  int lead = group.heaviest(), lanes = GroupRows * GroupColumns;
  std::vector<LoopChoice> parallel = group.parallelLoops();
  std::vector<PlanNode> nest;
  Group inner = group;
  for (const LoopChoice &choice : parallel)
    inner = inner.inside(nest.emplace_back(group.header(choice, PlanNode::WorkItem)));
  std::vector<Accumulation> accumulations = fixedAccumulations(inner);
  Nodes loops = inner.freeLoops(lead);
  std::erase_if(loops, [&](const Node *loop) { return !sharedLoop(inner, loop); });
  if (accumulations.empty() || loops.empty() || nest.size() > MaxWorkItemLoops)
    return std::nullopt;
  const Node *along = *std::min_element(loops.rbegin(), loops.rend(), [&](auto *a, auto *b) {
    return cost.gathers(lead, a) < cost.gathers(lead, b);
  });
  // A work-item for each sum does as well where those are neighbours in memory.
  if (inner.trips(lead, along) < lanes || std::ranges::any_of(parallel, [&](auto &choice) {
        return cost.gathers(lead, choice.at(lead)) <= cost.gathers(lead, along);
      }))
    return std::nullopt;

  const Node *across = !parallel.empty()        ? nullptr
                       : loops.front() != along ? loops.front()
                                                : loops.back();
  for (const Node *loop : (across && across != along) ? Nodes{across, along} : Nodes{along}) {
    PlanNode &combining =
        nest.emplace_back(inner.header(*sharedLoop(inner, loop), PlanNode::Combining));
    combining.header().lanes = loop == along ? lanes : 1;
    combining.header().groups = loop == across ? SumGroups : 1;
    combining.header().accumulations = accumulations;
    PlanNode ordered = combining;
    ordered.header().role = PlanNode::Sequential;
    inner = inner.inside(ordered);
  }
  try {
    PlanNode result = around(nest, sequentialNest(inner));
    return group.allows(result) ? std::optional(result) : std::nullopt;
  } catch (const Refusal &) {
    return std::nullopt;
  }
}

} // namespace lw
