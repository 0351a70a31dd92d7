#include "transforms/NestFacts.h"
#include "analyzer/Dataflow.h"
#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/Vectors.h"
#include "transforms/ApplySteps.h"

#include <algorithm>

namespace lw {
namespace {

constexpr size_t MaxFullyPermuted = 5;

/// A loop with all that it holds, modelled as `transform` models it.
struct Nest {
  Model model;
  Constraints constraints;
};

class Judge {
public:
  Judge(const Function &function, bool reassociate)
      : function(function), reassociate(reassociate) {}

  const Nest &nestOf(const Node *root) {
    root = root->original;
    auto found = nests.find(root);
    if (found != nests.end())
      return found->second;
    Nest &nest = nests.emplace(root, Nest{buildModel({&function, {root}}), {}}).first->second;
    nest.constraints = constraintsOnText(nest.model, reassociate);
    return nest;
  }

  /// Whether the step on `loops` is legal. `root` is the outermost of them.
  std::optional<VerifiedPlan> allows(const std::string &name, const Node *root,
                                     const Nodes &loops) {
    Step step{name, {}};
    for (const Node *loop : loops)
      step.loops.push_back({.counter = loop->variable->name, .origin = loop->original});
    try {
      const Nest &nest = nestOf(root);
      auto verdict = applySteps(nest.model, nest.constraints, stepsOnCopies(nest.model, {step}));
      if (auto *legal = std::get_if<VerifiedPlan>(&verdict))
        return *legal;
    } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): what is unknown is not allowed.
    }
    return std::nullopt;
  }

  bool allowsOrder(const Nodes &present, const Nodes &order) {
    auto [root, first] = std::ranges::mismatch(present, order);
    auto last = std::mismatch(present.rbegin(), present.rend(), order.rbegin()).second.base();
    return root == present.end() || allows("permute", *root, {first, last});
  }

  /// Tiles of any sizes are legal when each loop of the band could be its outermost.
  bool allowsTiling(const Nodes &band) {
    for (size_t at = 1; at < band.size(); ++at) {
      Nodes order = band;
      std::rotate(order.begin(), order.begin() + at, order.begin() + at + 1);
      if (!allows("permute", band.front(), order))
        return false;
    }
    return true;
  }

private:
  const Function &function;
  bool reassociate;
  std::map<const Node *, Nest> nests;
};

LoopFacts loopFacts(const Model &model, const std::vector<Dependence> &all, const Node *loop,
                    Judge &judge) {
  std::optional<VerifiedPlan> plan = judge.allows("parallel", loop, {loop});
  LoopFacts facts{loop, plan.has_value()};
  VariableSet ownCopies;
  try {
    const Nest &nest = judge.nestOf(loop);
    for (const PrivateValue &value : nest.constraints.privates)
      if (!value.loops.empty())
        ownCopies.insert(value.variable);
    for (int index : plan ? plan->reordered() : std::set<int>())
      facts.reductions.push_back(nest.constraints.reductions[index]);
  } catch (const Refusal &refusal) {
    facts.unknown = refusal.finding.message;
    return facts;
  }
  std::set<int> notCarried;
  for (const Dependence &dependence : all) {
    if (notCarried.contains(dependence.pattern))
      continue;
    Nodes loops = sharedLoops(model, dependence);
    size_t level = std::ranges::find(loops, loop) - loops.begin();
    if (level == loops.size())
      continue;
    const Statement &source = model.statementOf(model.references[dependence.source]);
    const Statement &sink = model.statementOf(model.references[dependence.sink]);
    auto agreeing = [&](size_t depth) {
      return coincides(progressOf(source, depth), progressOf(sink, depth));
    };
    const Variable *variable = model.references[dependence.source].variable();
    bool isPrivate = ownCopies.contains(variable);
    bool improves = !facts.carried || (dependence.kind < facts.carried->kind);
    if (!(facts.parallel ? isPrivate && !facts.privates.contains(variable)
                         : !isPrivate && improves))
      continue;
    if (dependence.pairs.intersect(agreeing(level)).is_subset(agreeing(level + 1))) {
      if (dependence.pattern >= 0)
        notCarried.insert(dependence.pattern);
      continue;
    }
    if (!isPrivate)
      facts.carried = dependence;
    else if (!variable->object()->implicit)
      facts.privates.insert(variable);
  }
  return facts;
}

ChainFacts chainFacts(const Nodes &loops, Judge &judge) {
  ChainFacts facts{loops, {}, loops.size() <= MaxFullyPermuted};
  size_t covered = 0;
  for (size_t first = 0; first < loops.size(); ++first) {
    size_t end = std::max(covered, first + 1);
    while (end < loops.size() && judge.allowsTiling({&loops[first], &loops[end] + 1}))
      ++end;
    if (end > covered && end > first + 1)
      facts.bands.emplace_back(loops.begin() + first, loops.begin() + end);
    covered = end;
  }
  bool anyOrder = !facts.bands.empty() && facts.bands.front() == loops;
  auto consider = [&](const Nodes &order) {
    if (anyOrder || judge.allowsOrder(loops, order))
      facts.orders.push_back(order);
  };
  Nodes order = loops;
  if (facts.allOrdersTried) {
    auto outerFirst = [](const Node *a, const Node *b) { return a != b && encloses(a, b); };
    do
      consider(order);
    while (std::ranges::next_permutation(order, outerFirst).found);
    return facts;
  }
  consider(order);
  for (size_t a = 0; a < loops.size(); ++a)
    for (size_t b = a + 1; b < loops.size(); ++b) {
      order = loops;
      std::swap(order[a], order[b]);
      consider(order);
    }
  return facts;
}

std::vector<ConcurrentPair> concurrentPairs(const Model &model,
                                            const std::vector<Dependence> &all) {
  // joins[a][b] is the number of outer loops within one iteration of which a path leads from a to
  // b.
  size_t count = model.statements.size();
  std::map<int, int> depths;
  std::vector joins(count, std::vector<int>(count, -1));
  for (const Dependence &dependence : all) {
    int a = model.references[dependence.source].statement;
    int b = model.references[dependence.sink].statement;
    if (a == b)
      continue;
    auto [known, fresh] = depths.try_emplace(dependence.pattern);
    int &depth = known->second;
    if (fresh || dependence.pattern < 0)
      for (depth = int(sharedLoops(model, dependence).size()); dependence.pairs.is_disjoint(
               sameIterations(model.statements[a], model.statements[b], depth));)
        --depth;
    joins[a][b] = std::max(joins[a][b], depth);
  }
  for (size_t test = 0; test < count; ++test)
    for (size_t inner = test + 1; inner < count; ++inner)
      if (encloses(model.statements[test].node, model.statements[inner].node))
        joins[test][inner] = int(model.statements[test].loops.size());
  for (size_t via = 0; via < count; ++via)
    for (size_t a = 0; a < count; ++a)
      for (size_t b = 0; b < count; ++b)
        joins[a][b] = std::max(joins[a][b], std::min(joins[a][via], joins[via][b]));

  std::vector<ConcurrentPair> pairs;
  for (size_t a = 0; a < count; ++a)
    for (size_t b = a + 1; b < count; ++b)
      if (std::max(joins[a][b], joins[b][a]) <
          int(sharedDepth(model.statements[a].loops, model.statements[b].loops)))
        pairs.push_back({int(a), int(b)});
  return pairs;
}

} // namespace

NestFacts factsOf(const Model &model, const std::vector<Dependence> &all, bool reassociate) {
  NestFacts facts{.concurrent = concurrentPairs(model, all)};
  Judge judge(*model.region.function, reassociate);
  std::set<const Node *> seen;
  walk(model.region.nodes, [&](const Node &node) {
    if (!node.isLoop || !seen.insert(node.original).second)
      return;
    facts.loops.push_back(loopFacts(model, all, &node, judge));
    Nodes chain;
    for (const Node *outer = &node; outer; outer = outer->parent)
      if (model.loops.contains(outer))
        chain.insert(chain.begin(), outer);
    if (chain.size() > 1 && std::ranges::none_of(node.children, containsLoop))
      facts.chains.push_back(chainFacts(chain, judge));
  });
  return facts;
}

} // namespace lw
