#include "transforms/planner/DevicePlanner.h"
#include "transforms/planner/Band.h"
#include "transforms/planner/KernelMapping.h"
#include "transforms/planner/RegisterTiling.h"
#include "transforms/planner/Splitting.h"
#include "transforms/planner/Wavefronts.h"

#include <algorithm>

namespace lw {
namespace {

/// On a GPU, fewer statement instances do not fill half of one group of lanes.
constexpr double WorkPerGpuLaunch = 16;
/// How many host loops deep the search for parallel work looks.
constexpr int Lookahead = 3;

/// Whether both go through an array that is too large for the cache, and would share out the same
/// dimension of it among the cores.
bool passOverSameData(const Group &first, const Group &second, const Group &both) {
  const Planning &planning = first.planning();
  int a = first.heaviest(), b = second.heaviest();
  if (first.footprint() <= double(planning.target.level2Bytes) ||
      first.freeLoops(a).size() != second.freeLoops(b).size())
    return false;
  std::vector<LoopChoice> parallel = both.parallelLoops();
  auto streamsOf = [&](const Group &group, int unit) {
    std::set<std::pair<const Variable *, size_t>> streams;
    for (int index : parallel.empty() ? std::vector<int>() : planning.cost.referencesOf(unit)) {
      const Reference &reference = planning.model.references[index];
      bool isStream =
          reference.affine() && std::ranges::none_of(group.freeLoops(unit), [&](auto *loop) {
            return planning.cost.stride(index, loop) == CostModel::Stride::None;
          });
      for (size_t at = 0; isStream && at < reference.subscripts.size(); ++at)
        if (involves(*reference.subscripts[at], parallel.front().at(unit)->variable))
          streams.emplace(reference.variable(), at);
    }
    return streams;
  };
  auto earlier = streamsOf(first, a);
  return std::ranges::any_of(streamsOf(second, b),
                             [&](auto &stream) { return earlier.contains(stream); });
}

/// Statements of one source loop, and passes over the same data, share a kernel and so a trip
/// through memory, if that leaves the heavier of them enough parallel loops.
bool shareKernel(const Group &first, const Group &second, const Group &both) {
  Nodes a = first.freeLoops(first.heaviest()), b = second.freeLoops(second.heaviest());
  if (a.empty() || b.empty() || (a.front() != b.front() && !passOverSameData(first, second, both)))
    return false;
  size_t alone = (first.work() >= second.work() ? first : second).parallelLoops().size();
  return both.parallelLoops().size() >= std::clamp<size_t>(alone, 1, MaxWorkItemLoops);
}

PlanNode kernel(std::vector<PlanNode> contents) {
  return {.kind = PlanNode::Kernel, .children = std::move(contents)};
}

bool callsHost(const Group &group) {
  return std::ranges::any_of(group.units(), [&](int unit) {
    return firstHostCall(group.planning().original.units[unit].nodes) != nullptr;
  });
}

bool usesWorkGroups(const std::vector<PlanNode> &nodes) {
  return std::ranges::any_of(nodes, [](const PlanNode &node) {
    return node.tiling || node.role == PlanNode::Combining || usesWorkGroups(node.children);
  });
}

class HostPlanner {
public:
  HostPlanner(Device device, double launchCost) : device(device), launchCost(launchCost) {}

  std::vector<PlanNode> plan(const Group &group) const {
    std::vector<PlanNode> nodes;
    std::vector<int> serial;
    // Neighbours with no parallel work to speak of share one work-item.
    auto flush = [&] {
      if (serial.empty())
        return;
      Group part = group.only(std::exchange(serial, {}));
      bool onHost = callsHost(part);
      nodes.push_back(
          kernel(device == Device::Gpu || onHost ? sequentialNest(part) : mapToOneCpuItem(part)));
      nodes.back().onHost = onHost;
    };
    for (const Group &part : partsOf(group)) {
      if (std::vector<PlanNode> own = planInParallel(part); !own.empty()) {
        flush();
        std::ranges::move(own, std::back_inserter(nodes));
      } else {
        std::ranges::copy(part.units(), std::back_inserter(serial));
      }
    }
    flush();
    return nodes;
  }

private:
  std::vector<Group> partsOf(const Group &group) const {
    auto standsAlone = [&](const Group &part) {
      return callsHost(part) || (device == Device::Gpu && needsWorkGroups(part));
    };
    return group.distribute([&](const Group &first, const Group &second, const Group &both) {
      return shareKernel(first, second, both) && !standsAlone(first) && !standsAlone(second);
    });
  }

  /// Nothing if the group has no parallel work to speak of.
  std::vector<PlanNode> planInParallel(const Group &group) const {
    std::vector<PlanNode> launch;
    if (fillsLaunch(group))
      launch = {kernel(device != Device::Gpu ? mapToCpu(group) : mapToGpu(group))};
    if (!callsHost(group))
      if (std::vector<PlanNode> better =
              device == Device::Gpu ? inWorkGroups(group, launch) : inBlocks(group, launch);
          !better.empty())
        return better;
    if (!launch.empty())
      return launch;
    std::optional<PlanNode> loop =
        device != Device::Gpu && canTile(group) ? tileWavefronts(group) : std::nullopt;
    if (!loop && !callsHost(group))
      loop = aroundPivot(group);
    if (loop)
      return {*loop};
    loop = bestHostLoop(group, Lookahead).loop;
    if (loop)
      return {around(*loop, plan(group.inside(*loop)))};
    if (device == Device::Gpu && canTile(group) &&
        group.work() >= 4 * group.planning().target.launchCost)
      loop = gpuWavefronts(group);
    return loop ? std::vector{*loop} : launch;
  }

  /// Parts the heaviest statement from those that share its scalars, if work-groups then take it.
  std::vector<PlanNode> inWorkGroups(const Group &group,
                                     const std::vector<PlanNode> &launch) const {
    std::optional<Group> freed =
        launch.empty() || usesWorkGroups(launch) ? std::nullopt : withScratchForLead(group);
    if (!freed || !needsWorkGroups(freed->only({group.heaviest()})))
      return {};
    std::vector<PlanNode> nodes = plan(*freed);
    return usesWorkGroups(nodes) && group.allows({.children = nodes}) ? nodes
                                                                      : std::vector<PlanNode>();
  }

  /// Nothing unless the bulk of the work then runs from registers, and does not in `launch`.
  std::vector<PlanNode> inBlocks(const Group &group, const std::vector<PlanNode> &launch) const {
    if (holdsInRegisters(launch, group.planning().original, group.heaviest()) ||
        !findTwoWayReuse(group, group.heaviest()))
      return {};
    std::vector<PlanNode> nodes;
    if (std::optional<Group> freed = withScratchForLead(group))
      nodes = plan(*freed);
    else if (std::optional<Pivot> pivot = splitAtBlocks(group))
      nodes = {around(pivot->loop, plan(pivot->inner))};
    bool gains = holdsInRegisters(nodes, group.planning().original, group.heaviest());
    return gains && group.allows({.children = nodes}) ? nodes : std::vector<PlanNode>();
  }

  std::optional<PlanNode> aroundPivot(const Group &group) const {
    bool isWhole = !group.planning().original.units[group.heaviest()].part;
    std::optional<Pivot> pivot =
        isWhole && group.work() >= launchCost ? splitAtSteps(group) : std::nullopt;
    if (!pivot || parallelShare(group.inside(pivot->loop), 0) > 0 ||
        parallelShare(pivot->inner, 0) < 0.9)
      return std::nullopt;
    return around(pivot->loop, plan(pivot->inner));
  }

  bool canTile(const Group &group) const {
    return !callsHost(group) &&
           std::ranges::all_of(group.outerLoops(), [](auto &loop) { return loop.points.empty(); });
  }

  bool fillsLaunch(const Group &group) const {
    return (group.outerLoops().empty() || group.work() >= launchCost) && !callsHost(group) &&
           (!group.parallelLoops().empty() || (device == Device::Gpu && needsWorkGroups(group)));
  }

  /// The part of the group's work that can run in parallel within `lookahead` more host loops.
  double parallelShare(const Group &group, int lookahead) const {
    double share = 0;
    for (const Group &part : partsOf(group)) {
      bool parallel =
          fillsLaunch(part) || (lookahead > 0 && device != Device::Gpu && canTile(part) &&
                                part.work() >= 4 * launchCost && permutableBand(part).size() >= 2);
      share += part.work() / group.work() * (parallel ? 1 : bestHostLoop(part, lookahead).share);
    }
    return share;
  }

  struct HostLoop {
    std::optional<PlanNode> loop;
    /// The part of the group's work that it lets run in parallel.
    double share = 0;
  };

  HostLoop bestHostLoop(const Group &group, int lookahead) const {
    HostLoop best;
    if (lookahead == 0 || group.work() < launchCost)
      return best;
    for (const LoopChoice &choice : group.sequentialLoops()) {
      PlanNode loop = because(group.header(choice, PlanNode::Sequential),
                              "it must run in order, and leaves parallel work inside");
      double share = parallelShare(group.inside(loop), lookahead - 1);
      if (share > std::max(best.share + 0.05, 0.25))
        best = {loop, share};
      if (best.share > 0.95)
        break;
    }
    return best;
  }

  Device device;
  double launchCost;
};

} // namespace

VerifiedPlan planForDevice(const Model &model, const Constraints &constraints, Device device,
                           const Target &target) {
  Plan plan = finestPlan(model);
  if (plan.units.empty())
    throw unknown(model.region.span(), "the loop has no statement");
  CostModel cost(model, constraints, plan);
  Planning planning{model, constraints, plan, cost, target};
  try {
    HostPlanner planner(device, device != Device::Gpu ? target.launchCost : WorkPerGpuLaunch);
    PlanNode root{.children = planner.plan(Group(planning))};
    adoptParts(plan.units, root);
    auto verdict = verify(model, constraints, {plan.units, root});
    if (auto *legal = std::get_if<VerifiedPlan>(&verdict))
      return *legal;
  } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): handled below.
  }
  // The search is greedy and can corner itself. The original order always works.
  plan.root.children = {kernel(plan.root.children)};
  plan.root.children.front().onHost = firstHostCall(model.region.nodes) != nullptr;
  return std::get<VerifiedPlan>(verify(model, constraints, plan));
}

std::vector<PlanNode> cutIntoKernels(std::vector<PlanNode> nodes) {
  std::function<bool(const PlanNode &)> hasThreads = [&](const PlanNode &node) {
    return node.role == PlanNode::Parallel || (!node.tiling && node.role != PlanNode::Vector &&
                                               std::ranges::any_of(node.children, hasThreads));
  };
  std::vector<PlanNode> result;
  bool serial = false;
  for (PlanNode &node : nodes) {
    bool threaded = hasThreads(node);
    if (threaded && node.role != PlanNode::Parallel) {
      result.push_back(around(node, cutIntoKernels(node.children)));
    } else {
      PlanNode *loop = &node;
      for (size_t count = 0; count < MaxWorkItemLoops && loop->role == PlanNode::Parallel;
           ++count) {
        loop->role = PlanNode::WorkItem;
        if (loop->children.size() == 1)
          loop = &loop->children.front();
      }
      if (threaded || !serial)
        result.push_back(kernel({}));
      result.back().children.push_back(std::move(node));
    }
    serial = !threaded;
  }
  return result;
}

bool isParallel(const Plan &plan) {
  bool found = false;
  walk(plan.root, [&](const PlanNode &node) { found |= node.role != PlanNode::Sequential; });
  return found;
}

} // namespace lw
