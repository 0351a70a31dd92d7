#include "transforms/planner/KernelMapping.h"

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

} // namespace

std::vector<PlanNode> mapToGpu(const Group &group) {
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
