#include "pipeline/Payoff.h"
#include "codegen/Support.h"
#include "codegen/kernels/Work.h"
#include "codegen/ranges/Slice.h"
#include "ir/IndexAlgebra.h"
#include "ir/RunningExtreme.h"
#include "ir/Speculation.h"
#include "polyhedral/IslExprs.h"
#include "polyhedral/NodeSafety.h"

#include <algorithm>

namespace lw {
namespace {

/// In nanoseconds of the original. Register tiles allocate and pad. Wavefronts, and factorisations
/// in blocks, gain only once there are several tiles to a side.
constexpr double LeastForRegisters = 15'000, LeastForWaves = 400'000;
/// In vectors. The borders and the remainder of a masked loop run lane by lane.
constexpr int64_t LeastMaskedVectors = 3;
/// In entries. Scanning shorter rows of a sparse matrix costs more than threads gain.
constexpr int64_t LeastRowLength = 8;
/// In elements, of a row that threads share and go over many times.
constexpr int64_t LeastRepeatedRow = 4096;

/// For `for (k = start[i]; k < start[i + 1]; k++)`, whether the rows are long on average; null for
/// any other loop. It loads only the first and the last bound, as the region does.
ExprPtr hasLongRows(const Model &model, const Node *loop) {
  const Expr &test = withoutCasts(*loop->expr);
  if (loop->kind != Node::Loop || test.op != Op::Lt)
    return nullptr;
  Nodes around;
  for (const Node *outer = loop->parent; model.reach.contains(outer); outer = outer->parent) {
    if (model.dataTests.contains(outer))
      return nullptr;
    if (outer->kind == Node::Loop)
      around.push_back(outer);
  }
  const ExprPtr &from = withoutExactCasts(loop->start), &to = withoutExactCasts(test.operands[1]);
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
    require(takesAtLeast(
        model, times, std::max(leastForShape(), onlyThreads ? LeastForThreads : LeastForRewrite)));
    requireWideBlocks();
    if (heaviest) {
      requireLongVectors();
      requireLongScans();
    }
    if (heaviest && onlyThreads) {
      if (timing.gainOf(plan, 1) < LeastGain)
        require(hasTeam());
      requireLongLaunches();
      for (const Node *loop :
           model.overlaps.empty() || !model.exits.empty() ? Nodes() : heaviest->loops)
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

  /// In nanoseconds, as the estimate counts them: by the box around the instances.
  double leastForShape() const {
    bool inBlocks =
        std::ranges::any_of(plan.units, [](const Unit &unit) { return unit.part.has_value(); }) &&
        std::ranges::any_of(pathOfHeaviest, &PlanNode::tiling);
    if (!inBlocks && std::ranges::none_of(pathOfHeaviest, &PlanNode::isWavefront))
      return std::ranges::any_of(pathOfHeaviest, &PlanNode::tiling) ? LeastForRegisters : 0;
    // A triangle fills half of its box, and a tetrahedron a sixth.
    double least = LeastForWaves;
    int sides = 1;
    for (const Node *loop : heaviest->loops)
      if (std::ranges::any_of(heaviest->loops, [&](const Node *other) {
            return other != loop && (mentions(loop->start, other->variable) ||
                                     mentions(loop->expr, other->variable));
          }))
        least *= ++sides;
    return least;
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
    ExprPtr hasVectors = helperCall("lw_has_vectors", {integer(timing.vectorBytes(), IntType)});
    if (asRunningExtreme(heaviest->node->expr))
      require(binary(Op::Or, hasVectors, hasTeam()));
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
    bool isWide = std::ranges::any_of(model.usage.assigned, [](const Variable *variable) {
      return variable->type.bits == 64 && !variable->type.isReal() && !variable->object()->implicit;
    });
    require(isWide ? hasVectors : binary(Op::Or, hasVectors, hasTeam()));
  }

  /// A scan over short rows of indices is scalar code, and takes about as long as a light body.
  void requireLongScans() {
    constexpr double LightBody = 3;
    constexpr int64_t LeastTrips = 16;
    const Node *inner = heaviest->loops.size() < 2 ? nullptr : heaviest->loops.back();
    double body = 0;
    bool isScanned = false;
    for (size_t index = 0; index < times.size(); ++index) {
      const Statement &statement = model.statements[index];
      body += timing.instancesOf(int(index)) * times[index];
      for (int at : statement.references)
        isScanned |= statement.loops == heaviest->loops && timing.needsScan(model.references[at]);
    }
    if (inner && isScanned && !model.dataTests.contains(inner) &&
        body < LightBody * timing.instancesOf(int(heaviest - model.statements.data())))
      require(runsAtLeast(model, *heaviest, inner->variable, LeastTrips));
  }

  /// Under a loop that stays in order, each launch must repay its threads by itself.
  void requireLongLaunches() {
    auto shared = std::ranges::find(pathOfHeaviest, PlanNode::WorkItem, &PlanNode::role);
    if (shared == pathOfHeaviest.end() || heaviest->loops.empty())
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
    // Where a loop only goes over the same row again, narrow strips of that share cache lines.
    const Node *origin = (*shared)->header().origin, *outermost = heaviest->loops.front();
    if (around == 0 && origin != outermost && std::ranges::count(heaviest->loops, origin) &&
        !mentions(heaviest->node->expr, outermost->variable))
      require(runsAtLeast(model, *heaviest, origin->variable, LeastRepeatedRow));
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

double shareOfExitScan(const Model &model, const Timing &timing) {
  VariablePool pool;
  std::optional<Slice> slice = model.exits.empty() ? std::nullopt : sliceToExits(model, pool);
  if (!slice)
    return 0;
  std::vector<double> times(model.statements.size());
  for (size_t index = 0; index < times.size(); ++index)
    if (slice->nodes.contains(model.statements[index].node))
      times[index] = timing.oneByOne(int(index));
  return timing.totalOf(times) / timing.totalOf(timing.ofOriginal());
}

const Node *costlySearch(const Model &model, const Timing &timing) {
  constexpr double MaxShare = 0.1;
  auto found = std::ranges::find(model.exits, Node::Returns, &Node::exit);
  return found != model.exits.end() && shareOfExitScan(model, timing) > MaxShare ? *found : nullptr;
}

ExprPtr repaysPrivateStorage(const Model &model, const Timing &timing, int64_t perIteration) {
  const Statement &deepest = *std::ranges::max_element(
      model.statements, {}, [](const Statement &each) { return each.loops.size(); });
  return both(takesAtLeast(model, timing.ofOriginal(), LeastForThreads),
              perIteration > 0 ? innerLoopsRunAtLeast(model, deepest, 1, double(perIteration))
                               : nullptr);
}

} // namespace lw
