#include "transforms/DevicePlanner.h"
#include "transforms/KernelMapping.h"

#include <algorithm>

namespace lw {
namespace {

/// On a CPU a launch costs about as much as this many statement instances.
constexpr double WorkPerCpuLaunch = 50'000;
/// On a GPU, fewer do not fill half of one group of lanes.
constexpr double WorkPerGpuLaunch = 16;
/// How many host loops deep the search for parallel work looks.
constexpr int Lookahead = 3;

/// Statements of one source loop share a kernel, and so a trip through memory, if that leaves the
/// heavier of them enough parallel loops.
bool shareKernel(const Group &first, const Group &second, const Group &both) {
  Nodes a = first.freeLoops(first.heaviest()), b = second.freeLoops(second.heaviest());
  if (a.empty() || b.empty() || a.front() != b.front())
    return false;
  size_t alone = (first.work() >= second.work() ? first : second).parallelLoops().size();
  return both.parallelLoops().size() >= std::clamp<size_t>(alone, 1, MaxWorkItemLoops);
}

PlanNode kernel(std::vector<PlanNode> contents) {
  return {.kind = PlanNode::Kernel, .children = std::move(contents)};
}

class HostPlanner {
public:
  explicit HostPlanner(Device device) : device(device) {}

  std::vector<PlanNode> plan(const Group &group) const {
    std::vector<PlanNode> nodes;
    std::vector<int> serial;
    // Neighbours with no parallel work to speak of share one work-item.
    auto flush = [&] {
      if (serial.empty())
        return;
      Group part = group.only(std::exchange(serial, {}));
      nodes.push_back(kernel(device == Device::Cpu ? mapToOneCpuItem(part) : sequentialNest(part)));
    };
    for (const Group &part : group.distribute(shareKernel)) {
      if (fillsLaunch(part)) {
        flush();
        nodes.push_back(kernel(device == Device::Cpu ? mapToCpu(part) : mapToGpu(part)));
      } else if (std::optional<PlanNode> loop = bestHostLoop(part, Lookahead).loop) {
        flush();
        nodes.push_back(around(*loop, plan(part.inside(*loop))));
      } else {
        std::ranges::copy(part.units(), std::back_inserter(serial));
      }
    }
    flush();
    return nodes;
  }

private:
  double launchCost() const { return device == Device::Cpu ? WorkPerCpuLaunch : WorkPerGpuLaunch; }

  bool fillsLaunch(const Group &group) const {
    return (group.outerLoops().empty() || group.work() >= launchCost()) &&
           !group.parallelLoops().empty();
  }

  struct HostLoop {
    std::optional<PlanNode> loop;
    /// The part of the group's work that it lets run in parallel.
    double share = 0;
  };

  HostLoop bestHostLoop(const Group &group, int lookahead) const {
    HostLoop best;
    if (lookahead == 0 || group.work() < launchCost())
      return best;
    for (const LoopChoice &choice : group.sequentialLoops()) {
      PlanNode loop = group.header(choice, PlanNode::Sequential);
      Group inner = group.inside(loop);
      double share = 0;
      for (const Group &part : inner.distribute(shareKernel))
        share += part.work() / inner.work() *
                 (fillsLaunch(part) ? 1 : bestHostLoop(part, lookahead - 1).share);
      if (share > std::max(best.share + 0.05, 0.25))
        best = {loop, share};
      if (best.share > 0.95)
        break;
    }
    return best;
  }

  Device device;
};

} // namespace

VerifiedPlan planForDevice(const Model &model, const Constraints &constraints, Device device,
                           const Target &target) {
  Plan plan = originalPlan(model, [](const Node *) { return true; }, true);
  if (plan.units.empty())
    throw unknown(model.region.span(), "the loop has no statement");
  CostModel cost(model, constraints, plan);
  Planning planning{model, constraints, plan, cost, target};
  try {
    PlanNode root{.children = HostPlanner(device).plan(Group(planning))};
    auto verdict = verify(model, constraints, {plan.units, root});
    if (auto *legal = std::get_if<VerifiedPlan>(&verdict))
      return *legal;
  } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): handled below.
  }
  // The search is greedy and can corner itself. The original order always works.
  plan.root.children = {kernel(plan.root.children)};
  return std::get<VerifiedPlan>(verify(model, constraints, plan));
}

bool isParallel(const Plan &plan) {
  bool found = false;
  walk(plan.root, [&](const PlanNode &node) { found |= node.role != PlanNode::Sequential; });
  return found;
}

} // namespace lw
