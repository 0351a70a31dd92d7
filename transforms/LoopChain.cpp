#include "transforms/LoopChain.h"

#include "ir/ExprPrinter.h"

#include <algorithm>

namespace lw {
namespace {

/// Empty if no node passes the test.
NodePath pathTo(PlanNode &node, const std::function<bool(const PlanNode &)> &test) {
  if (test(node))
    return {&node};
  for (PlanNode &child : node.children)
    if (NodePath path = pathTo(child, test); !path.empty()) {
      path.insert(path.begin(), &node);
      return path;
    }
  return {};
}

bool runs(const Unit &unit, const std::string &statement) {
  if (unit.part || unit.statements.size() == 1)
    return unit.name == statement;
  return std::ranges::any_of(
      unit.statements, [&](int index) { return "S" + std::to_string(index + 1) == statement; });
}

/// The path to the innermost of the step's loops.
NodePath pathThrough(Plan &plan, const Step &step) {
  NodePath longest;
  for (const StepLoop &name : step.loops)
    if (NodePath path = pathToLoop(plan, name); path.size() > longest.size())
      longest = path;
  return longest;
}

} // namespace

bool isNamed(const Plan &plan, const PlanNode &loop, int unit, const StepLoop &name) {
  const LoopName &own = loop.header().names.at(unit);
  if (own.suffix != name.suffix ||
      (!name.statement.empty() && !runs(plan.units[unit], name.statement)))
    return false;
  if (name.origin)
    return own.origin && own.origin->span.begin == name.origin->span.begin &&
           own.origin->variable->name == name.origin->variable->name;
  return own.counter == name.counter &&
         (!name.line || (own.origin && own.origin->span.line == name.line));
}

NodePath pathToLoop(Plan &plan, const StepLoop &name) {
  // Of the pieces of a distributed loop, the one that a step went on with keeps the plain name.
  for (bool remainders : {false, true})
    if (NodePath path = pathTo(plan.root,
                               [&](const PlanNode &node) {
                                 return node.isLoop() && !node.header().names.empty() &&
                                        (remainders || !node.header().remainder) &&
                                        std::ranges::any_of(unitsOf(node), [&](int unit) {
                                          return isNamed(plan, node, unit, name);
                                        });
                               });
        !path.empty())
      return path;
  if (name.origin && name.suffix.empty() && name.statement.empty())
    throw unknown(name.origin->span, "this loop holds no statement");
  throw UsageError("there is no loop '" + toString(name) + "'" +
                   (name.suffix.ends_with(".tile")
                        ? "; tile(" + name.counter + ":SIZE) in an earlier step makes '" +
                              name.counter + ".tile'"
                        : ""));
}

NodePath pathToStatement(Plan &plan, const std::string &name) {
  NodePath path = pathTo(plan.root, [&](const PlanNode &node) {
    return node.is<PlanNode::Leaf>() && runs(plan.units[node.unit()], name);
  });
  if (!path.empty())
    return path;
  std::vector<std::string> names;
  for (int unit : unitsOf(plan.root))
    names.push_back(plan.units[unit].name);
  throw UsageError("there is no statement '" + name + "' to be found; there are " +
                   joined(names, ", "));
}

PlanNode &findLoop(Plan &plan, const StepLoop &name) {
  return *pathToLoop(plan, name).back();
}

void replaceLast(const NodePath &path, std::vector<PlanNode> nodes) {
  std::vector<PlanNode> &siblings = path.end()[-2]->children;
  auto place = siblings.erase(siblings.begin() + (path.back() - siblings.data()));
  siblings.insert(place, std::make_move_iterator(nodes.begin()),
                  std::make_move_iterator(nodes.end()));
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
    NodePath loops = nestedLoops(plan, step), path = pathThrough(plan, step);
    auto outermost = std::ranges::find(path, loops.front());
    auto imperfect = std::find_if(outermost, path.end() - 1,
                                  [](PlanNode *loop) { return loop->children.size() > 1; });
    if (imperfect == path.end() - 1)
      return loops;

    if (!(*imperfect)->isLoop())
      throw UsageError(toString(step) + " would move a loop across a packed copy; pack last");
    PlanNode loop = **imperfect;
    auto kept = loop.children.begin() + (imperfect[1] - (*imperfect)->children.data());
    std::vector<PlanNode> parts;
    auto addPart = [&](auto first, auto last, bool remainder) {
      if (first == last)
        return;
      parts.push_back(loop);
      parts.back().children.assign(first, last);
      parts.back().header().remainder = remainder;
    };
    addPart(loop.children.begin(), kept, true);
    addPart(kept, kept + 1, false);
    addPart(kept + 1, loop.children.end(), true);
    replaceLast({path.begin(), imperfect + 1}, parts);
  }
}

} // namespace lw
