#include "transforms/planner/HostPlanner.h"
#include "transforms/planner/Band.h"
#include "transforms/planner/KernelMapping.h"

#include <algorithm>

namespace lw {

namespace strategies {
#define STRATEGY(name, ...) Strategy name;
#include "transforms/planner/strategies/Table.def"
#undef STRATEGY
} // namespace strategies

namespace {

struct Row {
  const char *name;
  Strategy &strategy;
  std::set<Device> devices;
};

const std::vector<Row> &table() {
  using enum Device;
  static const std::vector<Row> rows{
#define STRATEGY(name, ...) {#name, strategies::name, {__VA_ARGS__}},
#include "transforms/planner/strategies/Table.def"
#undef STRATEGY
  };
  return rows;
}

/// On a GPU, fewer statement instances do not fill half of one group of lanes.
constexpr double WorkPerGpuLaunch = 16;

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

/// Nothing if the group has no parallel work to speak of.
PlanNodes planInParallel(const HostPlanner &planner, const Group &group) {
  PlanNodes launch;
  if (planner.fillsLaunch(group))
    launch = {kernelNode(planner.device == Device::Gpu ? mapToGpu(group) : mapToCpu(group))};
  for (const Row &row : table())
    if (row.devices.contains(planner.device))
      if (PlanNodes nodes = row.strategy({planner, group, launch}); !nodes.empty()) {
        for (PlanNode &node : nodes)
          node.strategies.insert(node.strategies.begin(), row.name);
        return nodes;
      }
  return {};
}

} // namespace

bool callsHost(const Group &group) {
  return std::ranges::any_of(group.units(), [&](int unit) {
    return firstHostCall(group.planning().original.units[unit].nodes) != nullptr;
  });
}

bool canTile(const Group &group) {
  return !callsHost(group) && std::ranges::all_of(group.outerLoops(), [](auto &loop) {
    return loop.header().points.empty();
  });
}

HostPlanner::HostPlanner(Device device, const Target &target)
    : device(device), launchCost(device == Device::Gpu ? WorkPerGpuLaunch : target.launchCost) {}

PlanNodes HostPlanner::plan(const Group &group) const {
  PlanNodes nodes;
  std::vector<int> serial;
  // Neighbours with no parallel work to speak of share one work-item.
  auto flush = [&] {
    if (serial.empty())
      return;
    Group part = group.only(std::exchange(serial, {}));
    bool onHost = callsHost(part);
    nodes.push_back(kernelNode(
        device == Device::Gpu || onHost ? sequentialNest(part) : mapToOneCpuItem(part), onHost));
  };
  for (const Group &part : partsOf(group)) {
    if (PlanNodes own = planInParallel(*this, part); !own.empty()) {
      flush();
      std::ranges::move(own, std::back_inserter(nodes));
    } else {
      std::ranges::copy(part.units(), std::back_inserter(serial));
    }
  }
  flush();
  return nodes;
}

std::vector<Group> HostPlanner::partsOf(const Group &group) const {
  auto standsAlone = [&](const Group &part) {
    return callsHost(part) || (device == Device::Gpu && needsWorkGroups(part));
  };
  return group.distribute([&](const Group &first, const Group &second, const Group &both) {
    return shareKernel(first, second, both) && !standsAlone(first) && !standsAlone(second);
  });
}

bool HostPlanner::fillsLaunch(const Group &group) const {
  return (group.outerLoops().empty() || group.work() >= launchCost) && !callsHost(group) &&
         (!group.parallelLoops().empty() || (device == Device::Gpu && needsWorkGroups(group)));
}

double HostPlanner::parallelShare(const Group &group, int lookahead) const {
  double share = 0;
  for (const Group &part : partsOf(group)) {
    bool parallel =
        fillsLaunch(part) || (lookahead > 0 && device != Device::Gpu && canTile(part) &&
                              part.work() >= 4 * launchCost && permutableBand(part).size() >= 2);
    share += part.work() / group.work() * (parallel ? 1 : bestHostLoop(part, lookahead).share);
  }
  return share;
}

HostPlanner::HostLoop HostPlanner::bestHostLoop(const Group &group, int lookahead) const {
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

} // namespace lw
