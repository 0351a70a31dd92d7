#include "codegen/kernels/Work.h"
#include "ir/IndexAlgebra.h"
#include "polyhedral/IslExprs.h"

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
  std::set<std::tuple<Identity<isl::set>, Identity<isl::set>, Nodes>> met;
  for (auto &[unit, instances] : scope.units)
    for (int index : plan.units[unit].statements) {
      const Statement &statement = model.statements[index];
      if (!met.emplace(statement.instances, instances.set, statement.loops).second)
        continue;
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

} // namespace

ExprPtr estimateInstances(const Model &model, const Plan &plan, const Scope &scope) {
  return estimate(model, plan, scope, [](const Nodes &) { return 1.0; });
}

ExprPtr estimateHostSeconds(const Model &model, const std::vector<double> &nanoseconds) {
  Plan plan = finestPlan(model);
  return estimate(model, plan, wholeScope(model, plan), [&](const Nodes &loops) {
    double body = 0;
    for (size_t at = 0; at < model.statements.size(); ++at)
      if (!loops.empty() && model.statements[at].loops == loops)
        body += nanoseconds[at];
    return std::round(body * 10) / 1e10;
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
