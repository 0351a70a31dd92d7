#include "ir/Intervals.h"

#include <algorithm>

namespace lw {
namespace {

using Wide = __int128;
using Result = std::optional<Interval>;

/// As a conversion does. A 64-bit range that wraps has no useful bound.
Result inType(Wide low, Wide high, Type type) {
  Wide span = Wide(1) << type.bits;
  Wide least = type.kind == Type::Signed || type.bits == 64 ? -span / 2 : 0;
  Wide moved = ((low - least) % span + span) % span + least;
  if (moved + (high - low) < least + span)
    return Interval{int64_t(moved), int64_t(moved + (high - low))};
  return type.bits < 64 ? Result({int64_t(least), int64_t(least + span - 1)}) : std::nullopt;
}

/// For an operation that is monotonic in each operand.
template <class Operation> Result corners(Interval a, Interval b, Type type, Operation apply) {
  auto [low, high] = std::minmax<Wide>(
      {apply(a.low, b.low), apply(a.low, b.high), apply(a.high, b.low), apply(a.high, b.high)});
  return inType(low, high, type);
}

Interval truth(bool surely, bool possibly) {
  return {surely, possibly};
}

Interval asTruth(Interval value) {
  return truth(value.low > 0 || value.high < 0, value.low != 0 || value.high != 0);
}

Result ofTwo(Op op, Type type, Interval a, Interval b) {
  bool meet = a.low <= b.high && b.low <= a.high, points = a.isPoint() && b.isPoint();
  bool divides = b.low > 0 || b.high < 0, shifts = b.low >= 0 && b.high < type.bits;
  switch (op) {
  case Op::Add:
    return corners(a, b, type, std::plus<Wide>());
  case Op::Sub:
    return corners(a, b, type, std::minus<Wide>());
  case Op::Mul:
    return corners(a, b, type, std::multiplies<Wide>());
  case Op::Div:
    return divides ? corners(a, b, type, std::divides<Wide>()) : std::nullopt;
  case Op::Rem:
    if (b.low <= 0)
      return std::nullopt;
    return points ? Interval{a.low % b.low}
                  : Interval{std::clamp<int64_t>(a.low, 1 - b.high, 0),
                             std::clamp<int64_t>(a.high, 0, b.high - 1)};
  case Op::Shl:
    return shifts ? corners(a, b, type, [](Wide x, Wide y) { return x << y; }) : std::nullopt;
  case Op::Shr:
    return shifts ? corners(a, b, type, [](Wide x, Wide y) { return x >> y; }) : std::nullopt;
  case Op::BitAnd:
    if (points)
      return Interval{a.low & b.low};
    return a.low < 0 && b.low < 0 ? Result()
                                  : Interval{0, std::min(a.low < 0 ? INT64_MAX : a.high,
                                                         b.low < 0 ? INT64_MAX : b.high)};
  case Op::BitOr:
  case Op::BitXor:
    if (points)
      return Interval{op == Op::BitOr ? a.low | b.low : a.low ^ b.low};
    return a.low < 0 || b.low < 0 ? Result() : inType(0, Wide(a.high) + b.high, type);
  case Op::Min:
    return Interval{std::min(a.low, b.low), std::min(a.high, b.high)};
  case Op::Max:
    return Interval{std::max(a.low, b.low), std::max(a.high, b.high)};
  case Op::Lt:
    return truth(a.high < b.low, a.low < b.high);
  case Op::Le:
    return truth(a.high <= b.low, a.low <= b.high);
  case Op::Gt:
  case Op::Ge:
    return ofTwo(op == Op::Gt ? Op::Lt : Op::Le, type, b, a);
  case Op::Eq:
    return truth(meet && points, meet);
  case Op::Ne:
    return truth(!meet, !(meet && points));
  default:
    return std::nullopt;
  }
}

Result ofLazy(const Expr &expr, const IntervalLookup &lookUp) {
  auto operand = [&](size_t at) { return intervalOf(expr.operands[at], lookUp); };
  Interval test = asTruth(operand(0).value_or(Interval{0, 1}));
  if (expr.op == Op::Select) {
    Result then = test.high ? operand(1) : NoValues, otherwise = test.low ? NoValues : operand(2);
    return then && otherwise ? Result(then->with(*otherwise)) : std::nullopt;
  }
  Interval second = asTruth(operand(1).value_or(Interval{0, 1}));
  return ofTwo(expr.op == Op::And ? Op::Min : Op::Max, expr.type, test, second);
}

} // namespace

Interval Interval::with(const Interval &other) const {
  return isEmpty()         ? other
         : other.isEmpty() ? *this
                           : Interval{std::min(low, other.low), std::max(high, other.high)};
}

Result intervalOf(const ExprPtr &expr, const IntervalLookup &lookUp) {
  if (expr->type.isReal())
    return std::nullopt;
  if (expr->op == Op::Integer)
    return Interval{expr->integer};
  if (expr->variable && expr->variable->kind == Variable::Constant)
    return intervalOf(expr->variable->definition, lookUp);
  if (expr->op == Op::Access || expr->op == Op::Unknown)
    return lookUp(*expr);
  if (isLazy(expr->op))
    return ofLazy(*expr, lookUp);
  bool followsBits = std::set{Op::Cast, Op::Add, Op::Sub, Op::Mul, Op::Negate}.contains(expr->op);
  std::vector<Interval> operands;
  for (const ExprPtr &operand : expr->operands) {
    Result value = intervalOf(operand, lookUp);
    if (!value || (value->low < 0 && operand->type.kind == Type::Unsigned && !followsBits))
      return std::nullopt;
    operands.push_back(*value);
  }
  switch (expr->op) {
  case Op::Cast:
    return inType(operands[0].low, operands[0].high, expr->type);
  case Op::Negate:
  case Op::Complement:
    return ofTwo(Op::Sub, expr->type, {expr->op == Op::Negate ? 0 : -1}, operands[0]);
  case Op::Not:
    return ofTwo(Op::Eq, expr->type, operands[0], {0});
  default:
    return operands.size() == 2 ? ofTwo(expr->op, expr->type, operands[0], operands[1])
                                : std::nullopt;
  }
}

Result possibleValues(const ExprPtr &expr) {
  auto ofType = [](const Expr &e) { return inType(0, Wide(1) << e.type.bits, e.type); };
  if (Result bounded = intervalOf(expr, ofType); bounded || expr->type.isReal())
    return bounded;
  // A mask or an unsigned remainder bounds even what has no bound itself.
  if (expr->op == Op::Cast && !expr->operands[0]->type.isReal())
    if (Result inner = possibleValues(expr->operands[0]))
      return inType(inner->low, inner->high, expr->type);
  if (expr->op == Op::BitAnd || (expr->op == Op::Rem && expr->type.kind == Type::Unsigned))
    if (Result limit = possibleValues(expr->operands[1]); limit && limit->low > 0)
      return Interval{0, limit->high - (expr->op == Op::Rem)};
  return ofType(*expr);
}

bool isLinear(const Expr &operation) {
  return (operation.op != Op::Mul && operation.op != Op::Shl) ||
         evaluate(operation.operands[1], {}) ||
         (operation.op == Op::Mul && evaluate(operation.operands[0], {}));
}

std::optional<int64_t> evaluate(const ExprPtr &expr, const ScalarValues &values) {
  Result value = intervalOf(expr, [&](const Expr &read) {
    auto known = values.find(read.variable);
    return known == values.end() ? Result() : Interval{known->second};
  });
  return value && value->isPoint() ? std::optional(value->low) : std::nullopt;
}

} // namespace lw
