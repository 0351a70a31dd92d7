#include "transforms/planner/DevicePlanner.h"
#include "transforms/planner/HostPlanner.h"

#include <algorithm>

namespace lw {

std::optional<Plan> planForDevice(const Model &model, const Constraints &constraints, Device device,
                                  const Target &target) {
  Plan plan = bundledPlan(model);
  if (plan.units.empty())
    throw unknown(model.region.span(), "the loop has no statement");
  CostModel cost(model, constraints, plan);
  Planning planning{model, constraints, plan, cost, target};
  try {
    PlanNode root{.children = HostPlanner(device, target).plan(Group(planning))};
    adoptParts(plan.units, root);
    return Plan{plan.units, root};
  } catch (const Refusal &) {
    return std::nullopt;
  }
}

Plan originalOrderInKernel(const Model &model) {
  Plan plan = bundledPlan(model);
  plan.root.children = {
      kernelNode(plan.root.children, firstHostCall(model.region.nodes) != nullptr)};
  return plan;
}

std::vector<PlanNode> cutIntoKernels(std::vector<PlanNode> nodes) {
  std::function<bool(const PlanNode &)> hasThreads = [&](const PlanNode &node) {
    return node.role() == PlanNode::Parallel ||
           (!node.tiling() && node.role() != PlanNode::Vector &&
            std::ranges::any_of(node.children, hasThreads));
  };
  std::vector<PlanNode> result;
  bool serial = false;
  for (PlanNode &node : nodes) {
    bool threaded = hasThreads(node);
    if (threaded && node.role() != PlanNode::Parallel) {
      result.push_back(around(node, cutIntoKernels(node.children)));
    } else {
      PlanNode *loop = &node;
      for (size_t count = 0; count < MaxWorkItemLoops && loop->role() == PlanNode::Parallel;
           ++count) {
        loop->header().role = PlanNode::WorkItem;
        if (loop->children.size() == 1)
          loop = &loop->children.front();
      }
      if (threaded || !serial)
        result.push_back(kernelNode({}));
      result.back().children.push_back(std::move(node));
    }
    serial = !threaded;
  }
  return result;
}

bool isParallel(const Plan &plan) {
  bool found = false;
  walk(plan.root, [&](const PlanNode &node) { found |= node.role() != PlanNode::Sequential; });
  return found;
}

} // namespace lw
