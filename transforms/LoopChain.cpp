#include "transforms/LoopChain.h"

#include <algorithm>

namespace lw {
namespace {

/// The nodes from `node` down to the named loop; empty if it is not there.
std::vector<PlanNode *> pathTo(PlanNode &node, const StepLoop &name) {
  if (node.isLoop() && !node.remainder && node.origin == name.origin &&
      node.tileLevel == name.tileLevel)
    return {&node};
  for (PlanNode &child : node.children)
    if (std::vector<PlanNode *> path = pathTo(child, name); !path.empty()) {
      path.insert(path.begin(), &node);
      return path;
    }
  return {};
}

/// The path to the innermost of the step's loops.
std::vector<PlanNode *> pathThrough(Plan &plan, const Step &step) {
  std::vector<PlanNode *> longest;
  for (const StepLoop &name : step.loops)
    if (auto path = pathTo(plan.root, name); path.size() > longest.size())
      longest = path;
  return longest;
}

} // namespace

PlanNode &findLoop(Plan &plan, const StepLoop &name) {
  std::vector<PlanNode *> path = pathTo(plan.root, name);
  if (path.empty() && name.tileLevel == 0)
    throw unknown(name.origin->span, "this loop holds no statement");
  if (path.empty())
    throw UsageError("there is no loop '" + toString(name) + "'; tile(" + name.counter +
                     ":SIZE) in an earlier step makes '" + name.counter + ".tile'");
  return *path.back();
}

std::vector<PlanNode *> nestedLoops(Plan &plan, const Step &step) {
  std::set<PlanNode *> named;
  for (const StepLoop &name : step.loops)
    if (!named.insert(&findLoop(plan, name)).second)
      throw UsageError(toString(step) + " names the loop '" + toString(name) + "' twice");
  std::vector<PlanNode *> loops = pathThrough(plan, step);
  std::erase_if(loops, [&](PlanNode *node) { return !named.contains(node); });
  if (loops.size() != named.size())
    throw UsageError("the loops of " + toString(step) + " are not nested in one another");
  return loops;
}

std::vector<PlanNode *> perfectlyNestedLoops(Plan &plan, const Step &step) {
  for (;;) {
    std::vector<PlanNode *> loops = nestedLoops(plan, step), path = pathThrough(plan, step);
    auto outermost = std::ranges::find(path, loops.front());
    auto imperfect = std::find_if(outermost, path.end() - 1,
                                  [](PlanNode *loop) { return loop->children.size() > 1; });
    if (imperfect == path.end() - 1)
      return loops;

    PlanNode loop = **imperfect;
    auto kept = loop.children.begin() + (imperfect[1] - (*imperfect)->children.data());
    std::vector<PlanNode> parts;
    auto addPart = [&](auto first, auto last, bool remainder) {
      if (first == last)
        return;
      parts.push_back(loop);
      parts.back().children.assign(first, last);
      parts.back().remainder = remainder;
    };
    addPart(loop.children.begin(), kept, true);
    addPart(kept, kept + 1, false);
    addPart(kept + 1, loop.children.end(), true);
    std::vector<PlanNode> &siblings = imperfect[-1]->children;
    auto place = siblings.erase(siblings.begin() + (*imperfect - siblings.data()));
    siblings.insert(place, parts.begin(), parts.end());
  }
}

} // namespace lw
