#include "codegen/kernels/Work.h"
#include "codegen/IslExprs.h"
#include "ir/IndexAlgebra.h"
#include "transforms/planner/CostModel.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

constexpr Type Real{Type::Real, 64};
/// A loop that data bounds, with all inside it, counts as a few iterations.
constexpr double TripsOnData = 16;

/// Sums `weight` over the boxes around the deepest statements.
ExprPtr estimate(const Model &model, const Plan &plan, const Scope &scope,
                 const std::function<double(const Nodes &loops)> &weight) {
  // The parts of a statement share its loops but not its instances, so each counts.
  std::vector<std::tuple<const Statement *, isl::set, int>> running;
  size_t deepest = 0;
  for (auto &[unit, instances] : scope.units)
    for (int index : plan.units[unit].statements) {
      const Statement &statement = model.statements[index];
      if (isl::set own = statement.instances.intersect(instances.set);
          !own.is_disjoint(scope.known)) {
        running.emplace_back(&statement, own, instances.isPart ? unit : -1);
        deepest = std::max(deepest, statement.loops.size());
      }
    }
  std::set<std::pair<Nodes, int>> seen;
  ExprPtr total;
  for (auto &[statement, instances, part] : running) {
    if (statement->loops.size() < deepest || !seen.emplace(statement->loops, part).second)
      continue;
    Nodes loops(statement->loops.begin(), std::ranges::find_if(statement->loops, [&](auto *loop) {
                  return model.dataTests.contains(loop);
                }));
    ExprPtr box = loops != statement->loops ? real(TripsOnData, Real) : nullptr;
    for (const Node *loop : loops) {
      auto [lowest, highest] =
          boundsOf(named(loop->variable), instances, countersOf(statement->loops));
      if (ExprPtr side = exprOf(highest.sub(lowest).add_constant(1), scope.known);
          !isLiteral(side, 1))
        box = box ? binary(Op::Mul, box, convert(side, Real)) : convert(side, Real);
    }
    if (double factor = weight(statement->loops); box && factor != 1)
      box = binary(Op::Mul, real(factor, Real), box);
    if (box)
      total = total ? binary(Op::Add, total, box) : box;
  }
  return total ? total : real(0, Real);
}

/// For one instance, in code that a compiler has optimised but not reordered.
double nanosecondsOf(const Model &model, const CostModel &cost, const Statement &statement) {
  constexpr double Operation = 0.15, Division = 1.5, Call = 5, Miss = 1.5, Recurrence = 1;
  double time = Operation;
  std::function<void(const ExprPtr &)> count = [&](const ExprPtr &e) {
    if (!e || e->op == Op::Access || e->operands.empty())
      return;
    time += e->op == Op::Call                      ? Call
            : e->op == Op::Div || e->op == Op::Rem ? Division
            : e->op == Op::Assign                  ? 0
                                                   : Operation;
    std::ranges::for_each(e->operands, count);
  };
  count(statement.node->expr);
  for (int index : statement.references) {
    CostModel::Stride stride = cost.stride(index, statement.loops.back());
    time += stride == CostModel::Stride::Far                                      ? Miss
            : stride == CostModel::Stride::None && model.references[index].writes ? Recurrence
                                                                                  : 0;
  }
  return time;
}

} // namespace

ExprPtr estimateInstances(const Model &model, const Plan &plan, const Scope &scope) {
  return estimate(model, plan, scope, [](const Nodes &) { return 1.0; });
}

ExprPtr estimateHostSeconds(const Model &model, const Constraints &constraints) {
  Plan plan = finestPlan(model);
  CostModel cost(model, constraints, plan);
  return estimate(model, plan, wholeScope(model, plan), [&](const Nodes &loops) {
    double nanoseconds = 0;
    for (const Statement &statement : model.statements)
      if (!loops.empty() && statement.loops == loops)
        nanoseconds += nanosecondsOf(model, cost, statement);
    return std::round(nanoseconds * 10) / 1e10;
  });
}

ExprPtr estimateLaunches(const Codes &host) {
  ExprPtr total;
  int64_t plain = 0;
  for (const Code &code : host) {
    plain += code.kind == Code::Slot;
    if (code.body.empty())
      continue;
    ExprPtr own = estimateLaunches(code.body);
    if (code.kind == Code::For && testsCounter(code)) {
      const ExprPtr &limit = code.expr->operands[1];
      ExprPtr span =
          binary(Op::Max, times(minus(limit, code.start), code.step > 0 ? 1 : -1), integer(1));
      ExprPtr middle = binary(Op::Div, plus(code.start, limit), integer(2));
      own = binary(Op::Mul, convert(span, Real), substitute(own, {{code.variable, middle}}));
      if (std::abs(code.step) > 1)
        own = binary(Op::Div, own, real(double(std::abs(code.step)), Real));
    } else if (code.kind == Code::For) {
      own =
          binary(Op::Mul, real(TripsOnData, Real), substitute(own, {{code.variable, code.start}}));
    }
    if (own->op == Op::Real)
      plain += int64_t(own->real);
    else
      total = total ? binary(Op::Add, total, own) : own;
  }
  ExprPtr rest = real(double(plain), Real);
  return !total ? rest : plain ? binary(Op::Add, total, rest) : total;
}

ExprPtr hasEnoughWork(const Model &model, double least) {
  Plan plan = finestPlan(model);
  return binary(Op::Ge, estimateInstances(model, plan, wholeScope(model, plan)), real(least, Real));
}

} // namespace lw
