#include "ir/RunningExtreme.h"
#include "ir/MathFunctions.h"

#include <algorithm>

namespace lw {
namespace {

std::optional<Combiner> chosenBy(const Expr &choice) {
  const Expr &test = withoutCasts(*choice.operands[0]);
  if (test.op < Op::Lt || test.op > Op::Ge)
    return std::nullopt;
  auto picks = [&](int first) {
    return sameExpr(*test.operands[first], *choice.operands[1]) &&
           sameExpr(*test.operands[1 - first], *choice.operands[2]);
  };
  if (!picks(0) && !picks(1))
    return std::nullopt;
  return (test.op == Op::Lt || test.op == Op::Le) == picks(0) ? Combiner::Min : Combiner::Max;
}

} // namespace

bool isVectorArithmetic(const ExprPtr &expr) {
  bool isPlain = expr->op == Op::Call
                     ? functionOf(*expr).vectorForm != MathFunction::LaneByLane
                     : expr->op == Op::Real || expr->op == Op::Negate || expr->op == Op::Cast ||
                           (expr->op >= Op::Add && expr->op <= Op::Div);
  return expr->op == Op::Access || (isPlain && expr->type.isReal() &&
                                    std::ranges::all_of(expr->operands, isVectorArithmetic));
}

std::optional<RunningExtreme> asRunningExtreme(const ExprPtr &statement) {
  if (!statement || statement->op != Op::Assign || !statement->operands[0]->type.isReal())
    return std::nullopt;
  const Expr &target = *statement->operands[0], &stored = *statement->operands[1];
  std::optional<Combiner> operation = stored.op == Op::Call     ? functionOf(stored).combiner
                                      : stored.op == Op::Select ? chosenBy(stored)
                                                                : std::nullopt;
  if (!operation)
    return std::nullopt;
  ExprPtr own = stored.operands.end()[-2], value = stored.operands.back();
  if (sameExpr(*value, target))
    std::swap(own, value);
  if (!sameExpr(*own, target) || mentions(value, target.variable) || !isVectorArithmetic(value))
    return std::nullopt;
  return RunningExtreme{*operation, value, stored.op == Op::Call};
}

} // namespace lw
