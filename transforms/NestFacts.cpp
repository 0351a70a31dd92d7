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

class Judge {
public:
  Judge(const Function &function, Analyses &analyses) : function(function), analyses(analyses) {}

  NestAnalysis &nestOf(const Node *root) { return analyses.of(function, root->original); }

  /// Whether the step on `loops` is legal. `root` is the outermost of them.
  std::optional<LegalPlan> allows(const std::string &name, const Node *root, const Nodes &loops) {
    Step step{name, {}};
    for (const Node *loop : loops)
      step.loops.push_back({.counter = loop->variable->name, .origin = loop->original});
    try {
      NestAnalysis &nest = nestOf(root);
      auto verdict =
          applySteps(nest.model(), nest.constraints(), stepsOnCopies(nest.model(), {step}));
      if (auto *legal = std::get_if<LegalPlan>(&verdict))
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
  Analyses &analyses;
};

LoopFacts loopFacts(const Model &model, const std::vector<Dependence> &all, const Node *loop,
                    Judge &judge) {
  std::optional<LegalPlan> plan = judge.allows("parallel", loop, {loop});
  LoopFacts facts{loop, plan.has_value()};
  VariableSet ownCopies;
  try {
    NestAnalysis &nest = judge.nestOf(loop);
    for (const PrivateValue &value : nest.constraints().privates) {
      if (!value.loops.empty())
        ownCopies.insert(value.variable);
      if (value.writtenAt)
        facts.copiedIn.insert(value.variable);
    }
    for (int index : plan ? plan->reordered() : std::set<int>())
      facts.reductions.push_back(nest.constraints().reductions[index]);
  } catch (const Refusal &refusal) {
    facts.unknown = refusal.finding.message;
    return facts;
  }
  std::map<Identity<isl::map>, bool> isCarried;
  for (const Dependence &dependence : all) {
    const Statement &source = model.statementOf(model.references[dependence.source]);
    const Statement &sink = model.statementOf(model.references[dependence.sink]);
    size_t level = std::ranges::find(source.loops, loop) - source.loops.begin();
    if (level >= sharedDepth(source.loops, sink.loops))
      continue;
    const Variable *variable = model.references[dependence.source].variable();
    bool isPrivate = ownCopies.contains(variable);
    bool improves = !facts.carried || (dependence.kind < facts.carried->kind);
    if (!(facts.parallel ? isPrivate && !facts.privates.contains(variable)
                         : !isPrivate && improves))
      continue;
    if (!recall(isCarried, dependence.pairs, [&] {
          return !remembered::isSubset(
              remembered::intersection(dependence.pairs, sameIterations(source, sink, level)),
              sameIterations(source, sink, level + 1));
        }))
      continue;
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

/// For each two statements, the most outer loops within one iteration of which a dependence or a
/// test leads straight from the first to the second; -1 if none does.
std::vector<std::vector<int>> linkDepths(const Model &model, const std::vector<Dependence> &all) {
  size_t count = model.statements.size();
  std::vector links(count, std::vector<int>(count, -1));
  std::map<std::pair<Identity<isl::map>, size_t>, int> depths;
  for (const Dependence &dependence : all) {
    int a = model.references[dependence.source].statement;
    int b = model.references[dependence.sink].statement;
    if (a == b)
      continue;
    const Statement &source = model.statements[a], &sink = model.statements[b];
    size_t shared = sharedDepth(source.loops, sink.loops);
    links[a][b] = std::max(
        links[a][b], recall(depths, {dependence.pairs, shared}, [&] {
          size_t depth = shared;
          while (remembered::isDisjoint(dependence.pairs, sameIterations(source, sink, depth)))
            --depth;
          return int(depth);
        }));
  }
  for (size_t test = 0; test < count; ++test)
    for (size_t inner = test + 1;
         inner < count && encloses(model.statements[test].node, model.statements[inner].node);
         ++inner)
      links[test][inner] = int(model.statements[test].loops.size());
  return links;
}

/// Bit b of row a tells whether links of at least `depth` lead from statement a to b.
using Reach = std::vector<std::vector<uint64_t>>;

bool reaches(const Reach &reach, size_t from, size_t to) {
  return reach[from][to / 64] >> to % 64 & 1;
}

Reach closureOf(const std::vector<std::vector<int>> &links, size_t depth) {
  size_t count = links.size();
  Reach reach(count, std::vector<uint64_t>(count / 64 + 1));
  for (size_t a = 0; a < count; ++a)
    for (size_t b = 0; b < count; ++b)
      reach[a][b / 64] |= uint64_t(links[a][b] >= int(depth)) << b % 64;
  for (size_t via = 0; via < count; ++via)
    for (size_t a = 0; a < count; ++a)
      if (reaches(reach, a, via))
        std::ranges::transform(reach[a], reach[via], reach[a].begin(), std::bit_or());
  return reach;
}

std::vector<ConcurrentPair> concurrentPairs(const Model &model,
                                            const std::vector<Dependence> &all) {
  std::vector<std::vector<int>> links = linkDepths(model, all);
  std::map<size_t, Reach> byDepth;
  std::vector<ConcurrentPair> pairs;
  for (size_t a = 0; a < links.size(); ++a)
    for (size_t b = a + 1; b < links.size(); ++b) {
      size_t depth = sharedDepth(model.statements[a].loops, model.statements[b].loops);
      const Reach &reach = recall(byDepth, depth, [&] { return closureOf(links, depth); });
      if (!reaches(reach, a, b) && !reaches(reach, b, a))
        pairs.push_back({int(a), int(b)});
    }
  return pairs;
}

} // namespace

NestFacts factsOf(NestAnalysis &region, Analyses &analyses) {
  const Model &model = region.model();
  const std::vector<Dependence> &all = region.dependences();
  NestFacts facts{.concurrent = concurrentPairs(model, all)};
  Judge judge(*model.region.function, analyses);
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
