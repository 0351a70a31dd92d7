#include "transforms/planner/KernelMapping.h"
#include "transforms/planner/WorkGroups.h"

#include <algorithm>

namespace lw {
namespace {

std::vector<PlanNode> workItems(const Group &group, std::vector<LoopChoice> loops) {
  if (loops.empty())
    return sequentialNest(group);
  PlanNode loop = group.header(loops.front(), PlanNode::WorkItem);
  loops.erase(loops.begin());
  return {around(loop, workItems(group.inside(loop), loops))};
}

std::optional<PlanNode> inWorkGroups(const Group &group) {
  std::optional<PlanNode> product = productInGroups(group);
  return product ? product : sumInGroups(group);
}

} // namespace

bool needsWorkGroups(const Group &group) {
  return inWorkGroups(group).has_value();
}

std::vector<PlanNode> mapToGpu(const Group &group) {
  if (std::optional<PlanNode> nest = inWorkGroups(group))
    return {*nest};
  std::vector<LoopChoice> loops = group.parallelLoops();
  int lead = group.heaviest();
  std::ranges::stable_sort(loops, std::greater(), [&](const LoopChoice &choice) {
    int gathers = 0;
    for (int unit : group.units())
      gathers += group.planning().cost.gathers(unit, choice.at(unit)) * (unit == lead ? 2 : 1);
    return gathers;
  });
  if (loops.size() > MaxWorkItemLoops)
    loops.erase(loops.begin(), loops.end() - MaxWorkItemLoops);
  return workItems(group, loops);
}

} // namespace lw
