#include "codegen/kernels/Work.h"
#include "codegen/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

constexpr Type Real{Type::Real, 64};
/// A loop that data bounds, with all inside it, counts as a few iterations.
constexpr double TripsOnData = 16;

} // namespace

ExprPtr estimateInstances(const Model &model, const Plan &plan, const Scope &scope) {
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
    if (box)
      total = total ? binary(Op::Add, total, box) : box;
  }
  return total ? total : real(0, Real);
}

ExprPtr hasEnoughWork(const Model &model, double least) {
  Plan plan = finestPlan(model);
  return binary(Op::Ge, estimateInstances(model, plan, wholeScope(model, plan)), real(least, Real));
}

} // namespace lw
