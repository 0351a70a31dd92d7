#include "pipeline/Payoff.h"
#include "codegen/Support.h"
#include "codegen/kernels/Work.h"
#include "ir/IndexAlgebra.h"
#include "ir/Speculation.h"
#include "polyhedral/IslExprs.h"
#include "polyhedral/NodeSafety.h"

#include <algorithm>

namespace lw {
namespace {

/// In vectors. The borders and the remainder of a masked loop run lane by lane.
constexpr int64_t LeastMaskedVectors = 3;
/// In entries. Scanning shorter rows of a sparse matrix costs more than threads gain.
constexpr int64_t LeastRowLength = 8;

/// For `for (k = start[i]; k < start[i + 1]; k++)`, whether the rows are long on average; null for
/// any other loop. It loads only the first and the last bound, as the region does.
ExprPtr hasLongRows(const Model &model, const Node *loop) {
  if (loop->kind != Node::Loop || loop->expr->op != Op::Lt)
    return nullptr;
  Nodes around;
  for (const Node *outer = loop->parent; model.reach.contains(outer); outer = outer->parent) {
    if (model.dataTests.contains(outer))
      return nullptr;
    if (outer->kind == Node::Loop)
      around.push_back(outer);
  }
  const ExprPtr &from = withoutExactCasts(loop->start),
                &to = withoutExactCasts(loop->expr->operands[1]);
  auto followsRow = [&](const ExprPtr &bound) {
    return bound->op == Op::Access && bound->operands.size() == 1 &&
           mentions(bound, around.front()->variable) &&
           !anyNode(bound->operands[0], [&](const Expr &e) {
             return e.variable && e.variable != around.front()->variable;
           });
  };
  if (around.empty() || from->variable != to->variable || !followsRow(from) || !followsRow(to) ||
      model.usage.declared.contains(from->variable->object()) || from->variable->object()->implicit)
    return nullptr;
  const Variable *row = around.front()->variable;
  isl::set rows = model.reach.at(loop).intersect(model.assumed());
  auto [lowest, highest] = boundsOf(named(row), rows, countersOf(around));
  isl::set known = lowest.domain();
  ExprPtr first = exprOf(lowest, known), last = exprOf(highest, known);
  auto at = [&](const ExprPtr &bound, const ExprPtr &index) {
    return convert(substituteIndices(bound, {{row, index}}), IndexType);
  };
  return both(conditionOf(known, model.assumed()),
              binary(Op::Ge, withoutOverflow(binary(Op::Sub, at(to, last), at(from, first))),
                     times(plus(minus(last, first), 1), LeastRowLength)));
}

class PayoffTests {
public:
  PayoffTests(const Prepared &nest, const Plan &plan, const Timing &timing)
      : nest(nest), model(nest.model()), plan(plan), timing(timing), times(timing.ofOriginal()) {
    std::vector<PlanPath> paths = pathsOf(plan);
    double most = -1;
    for (size_t unit = 0; unit < paths.size(); ++unit)
      for (int index : paths[unit].empty() ? std::vector<int>() : plan.units[unit].statements)
        if (double own = timing.instancesOf(index) * times[index]; own > most) {
          most = own;
          heaviest = &model.statements[index];
          pathOfHeaviest = paths[unit];
        }
  }

  ExprPtr all(bool onlyThreads) {
    require(takesAtLeast(model, times, onlyThreads ? LeastForThreads : LeastForRewrite));
    requireWideBlocks();
    if (heaviest)
      requireLongVectors();
    if (heaviest && onlyThreads) {
      if (timing.gainOf(plan, 1) < LeastGain)
        require(hasTeam());
      requireLongLaunches();
      for (const Node *loop : model.overlaps.empty() ? Nodes() : heaviest->loops)
        if (model.dataTests.contains(loop) && loop->parent && !repeats(loop))
          require(hasLongRows(model, loop));
    }
    return tests;
  }

private:
  static ExprPtr hasTeam() { return helperCall("lw_has_team"); }

  void require(const ExprPtr &test) {
    if (test && !anyNode(tests, [&](const Expr &e) { return sameExpr(e, *test); }))
      tests = both(tests, test);
  }

  /// Whether the region goes through the loop's rows several times for one scan.
  bool repeats(const Node *loop) const {
    return std::ranges::find(heaviest->loops, loop) - heaviest->loops.begin() > 1;
  }

  /// No block that is packed may be too narrow to repay that.
  void requireWideBlocks() {
    std::set<int> packed;
    walk(plan.root, [&](const PlanNode &node) {
      const RegisterTiling *tiling = node.tiling();
      if (!tiling || !packed.insert(plan.units[tiling->unit].statements.front()).second)
        return;
      int index = plan.units[tiling->unit].statements.front();
      for (const Variable *side : {tiling->rows.counter, tiling->columns.counter})
        require(runsAtLeast(model, model.statements[index], side, timing.leastSideToPack(index)));
    });
  }

  void requireLongVectors() {
    auto vector = std::ranges::find(pathOfHeaviest, PlanNode::Vector, &PlanNode::role);
    if (vector == pathOfHeaviest.end() ||
        !needsMasks(model, nest.constraints, plan, unitsOf(**vector)))
      return;
    const auto &header = (*vector)->header();
    if (!std::ranges::count(heaviest->loops, header.origin))
      return;
    require(
        runsAtLeast(model, *heaviest, header.origin->variable, LeastMaskedVectors * header.lanes));
    // Without the instructions, compilers take masks apart. Threads make up for that, except where
    // 64-bit integers are compared.
    ExprPtr hasVectors = helperCall("lw_has_vectors", {integer(timing.vectorBytes(), IntType)});
    bool isWide = std::ranges::any_of(model.usage.assigned, [](const Variable *variable) {
      return variable->type.bits == 64 && !variable->type.isReal() && !variable->object()->implicit;
    });
    require(isWide ? hasVectors : binary(Op::Or, hasVectors, hasTeam()));
  }

  /// Under a loop that stays in order, each launch must repay its threads by itself.
  void requireLongLaunches() {
    auto shared = std::ranges::find(pathOfHeaviest, PlanNode::WorkItem, &PlanNode::role);
    if (shared == pathOfHeaviest.end())
      return;
    size_t around = 0;
    while (around < heaviest->loops.size() &&
           heaviest->loops[around] != (*shared)->header().origin &&
           std::any_of(
               pathOfHeaviest.begin(), shared,
               [&](const PlanNode *node) {
                 return node->isLoop() && node->header().origin == heaviest->loops[around];
               }))
      ++around;
    double body = 0;
    for (size_t index = 0; index < times.size(); ++index)
      body += model.statements[index].loops == heaviest->loops ? times[index] : 0;
    if (around > 0)
      require(innerLoopsRunAtLeast(model, *heaviest, around, LeastForThreads / body));
  }

  const Prepared &nest;
  const Model &model;
  const Plan &plan;
  const Timing &timing;
  std::vector<double> times;
  /// The statement that takes longest in all.
  const Statement *heaviest = nullptr;
  PlanPath pathOfHeaviest;
  ExprPtr tests;
};

} // namespace

Thresholds thresholdsOf(const Prepared &nest, const Plan &plan, const Timing &timing,
                        bool onlyThreads) {
  return {PayoffTests(nest, plan, timing).all(onlyThreads), LeastForThreads * TicksPerNanosecond,
          timing.ofPlan(plan)};
}

ExprPtr repaysPrivateStorage(const Model &model, const Timing &timing, int64_t perIteration) {
  const Statement &deepest = *std::ranges::max_element(
      model.statements, {}, [](const Statement &each) { return each.loops.size(); });
  return both(takesAtLeast(model, timing.ofOriginal(), LeastForThreads),
              perIteration > 0 ? innerLoopsRunAtLeast(model, deepest, 1, double(perIteration))
                               : nullptr);
}

} // namespace lw
