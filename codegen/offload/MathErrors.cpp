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
    return value->text == "fabs" || (value->text == "sqrt" && hasNoSign(operands[0]));
  default:
    return false;
  }
}

} // namespace

const MathError *errorOf(const Expr &expr) {
  static const MathError root{"sqrt", "LW_DOMAIN_ERROR", "x < 0"};
  static const MathError difference{"fdim", "LW_RANGE_ERROR",
                                    "isinf(result) && isfinite(x) && isfinite(y)"};
  if (!expr.errors)
    return nullptr;
  if (expr.text == root.function)
    return hasNoSign(expr.operands[0]) ? nullptr : &root;
  return expr.text == difference.function ? &difference : nullptr;
}

} // namespace lw
