#include "codegen/kernels/MathErrors.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// Whether the value is +0, positive or a NaN, whatever its variables hold.
bool hasNoSign(const ExprPtr &value) {
  const std::vector<ExprPtr> &operands = value->operands;
  if (!value->type.isReal())
    return value->type.kind == Type::Unsigned || (value->op == Op::Integer && value->integer >= 0);
  switch (value->op) {
  case Op::Real:
    return !std::signbit(value->real);
  case Op::Mul:
    return sameExpr(*operands[0], *operands[1]) || std::ranges::all_of(operands, hasNoSign);
  case Op::Add:
  case Op::Div:
  case Op::Cast:
  case Op::Lanes:
    return std::ranges::all_of(operands, hasNoSign);
  case Op::Select:
    return hasNoSign(operands[1]) && hasNoSign(operands[2]);
  case Op::Call:
    return value->text == "fabs" || (value->text == "sqrt" && hasNoSign(operands[0]));
  default:
    return false;
  }
}

/// `reached` is the condition under which the original evaluates `expr`; null if it always does.
ExprPtr withSafeOperands(const ExprPtr &expr, const ExprPtr &reached) {
  if (!firstFailingCall(expr) || expr->type.lanes > 1)
    return expr;
  std::vector<ExprPtr> operands;
  for (const ExprPtr &operand : expr->operands) {
    ExprPtr here = reached;
    if (isLazy(expr->op) && !operands.empty()) {
      bool onFalse = expr->op == Op::Or || operands.size() == 2;
      ExprPtr test = onFalse ? operation(Op::Not, IntType, {operands[0]}) : operands[0];
      here = reached ? binary(Op::And, reached, test) : test;
    }
    operands.push_back(withSafeOperands(operand, here));
    if (reached && errorOf(*expr))
      operands.back() =
          operation(Op::Select, operand->type, {reached, operands.back(), real(0, operand->type)});
  }
  return withOperands(*expr, operands);
}

} // namespace

const MathError *errorOf(const Expr &expr) {
  static const MathError root{"sqrt", "LW_DOMAIN_ERROR", "x < 0"};
  static const MathError difference{"fdim", "LW_RANGE_ERROR",
                                    "isinf(result) && isfinite(x) && isfinite(y)"};
  if (expr.op != Op::Call)
    return nullptr;
  if (expr.text == root.function)
    return hasNoSign(expr.operands[0]) ? nullptr : &root;
  return expr.text == difference.function ? &difference : nullptr;
}

ExprPtr firstFailingCall(const ExprPtr &expr) {
  ExprPtr found;
  walk(expr, [&](const ExprPtr &e) {
    if (!found && errorOf(*e))
      found = e;
  });
  return found;
}

Codes withSafeOperands(Codes scalarCode) {
  return mapExprs(std::move(scalarCode), [](const ExprPtr &expr) {
    // A test that assigns cannot be evaluated twice, but nor is it ever made a vector.
    bool chained = std::ranges::any_of(expr->operands, [](const ExprPtr &part) {
      return anyNode(part, [](const Expr &e) { return e.op == Op::Assign; });
    });
    return chained ? expr : withSafeOperands(expr, nullptr);
  });
}

} // namespace lw
