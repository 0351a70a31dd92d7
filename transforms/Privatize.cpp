#include "transforms/Privatize.h"
#include "polyhedral/Remembered.h"
#include "transforms/PartialResults.h"
#include "transforms/ScratchArrays.h"

#include <algorithm>

namespace lw {
namespace {

/// The variables through which the loop's iterations depend on each other.
VariableSet carriedBy(const Model &model, const Constraints &constraints, const Node *loop) {
  VariableSet carried;
  for (const Dependence &dependence : constraints.dependences) {
    const Reference &source = model.references[dependence.source];
    const Statement &from = model.statementOf(source),
                    &to = model.statementOf(model.references[dependence.sink]);
    size_t depth = std::ranges::find(from.loops, loop) - from.loops.begin();
    if (depth < sharedDepth(from.loops, to.loops) && !carried.contains(source.variable()) &&
        !remembered::isSubset(
            remembered::intersection(dependence.pairs, sameIterations(from, to, depth)),
            sameIterations(from, to, depth + 1)))
      carried.insert(source.variable());
  }
  return carried;
}

struct Search {
  /// Finds the outermost loops that are parallel, or can be made so.
  void visit(const Nodes &nodes) {
    for (const Node *node : nodes)
      if (!model.dataTests.contains(node) && !(node->kind == Node::Loop && frees(node)))
        visit(node->children);
  }

  bool frees(const Node *loop) {
    std::vector<ScratchArray> ownArrays;
    std::vector<PartialResult> ownResults;
    VariableSet carried = carriedBy(model, constraints, loop);
    VariableSet left = carried;
    for (const Variable *variable : carried) {
      if (!only.empty() && !std::ranges::count(only, variable->name))
        continue;
      if (std::optional<PartialResult> result =
              asPartialResult(model, variable, loop, reassociate)) {
        ownResults.push_back(*result);
        std::erase_if(left, [&](auto *each) { return result->places.contains(each); });
      } else if (auto array =
                     variable->isArray() ? asScratch(model, variable, loop) : std::nullopt) {
        ownArrays.push_back(*array);
      } else if (variable->isArray()) {
        return false;
      } else {
        continue;
      }
      left.erase(variable);
    }
    if (!left.empty())
      return false;
    std::ranges::copy(ownArrays, std::back_inserter(arrays));
    std::ranges::copy(ownResults, std::back_inserter(results));
    return true;
  }

  const Model &model;
  const Constraints &constraints;
  bool reassociate;
  const std::vector<std::string> &only;
  std::vector<ScratchArray> arrays;
  std::vector<PartialResult> results;
};

} // namespace

std::optional<Privatized> privatize(const Model &model, const Constraints &constraints,
                                    bool reassociate, const std::vector<std::string> &only) {
  Search search{model, constraints, reassociate, only};
  // The passes add a loop.
  if (model.depth < MaxLoopDepth)
    search.visit(model.region.nodes);
  std::set<std::string> names;
  for (const ScratchArray &each : search.arrays)
    names.insert(each.array->name);
  int64_t least = 0;
  for (const PartialResult &each : search.results) {
    names.insert(each.reduction.variable->name);
    least = std::max(least, leastPerIteration(model, each));
  }
  if (names.empty())
    return std::nullopt;
  // Each pass needs the model of the tree that it changes, so the caller comes back for the rest.
  return Privatized{search.arrays.empty() ? withPartialResults(model, search.results)
                                          : withOwnScratch(model, search.arrays),
                    {names.begin(), names.end()},
                    !search.arrays.empty() && !search.results.empty(),
                    least};
}

} // namespace lw
