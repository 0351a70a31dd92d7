#include "codegen/offload/MathErrors.h"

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
    return functionOf(*value).sign == MathFunction::NeverNegative ||
           (functionOf(*value).sign == MathFunction::OfArgument && hasNoSign(operands[0]));
  default:
    return false;
  }
}

} // namespace

const MathFunction *errorOf(const Expr &expr) {
  if (expr.op != Op::Call || !expr.errors)
    return nullptr;
  const MathFunction &function = functionOf(expr);
  bool cannotFail = function.failsOnlyIfNegative && hasNoSign(expr.operands[0]);
  return function.failsIf.empty() || cannotFail ? nullptr : &function;
}

const char *errorNameOf(const MathFunction &function) {
  return function.errors == DomainError ? "LW_DOMAIN_ERROR" : "LW_RANGE_ERROR";
}

} // namespace lw
