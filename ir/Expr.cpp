#include "ir/Expr.h"

#include <algorithm>
#include <bit>

namespace lw {

ExprPtr integer(int64_t value, Type type) {
  return std::make_shared<Expr>(Expr{.op = Op::Integer, .type = type, .integer = value});
}

ExprPtr real(double value, Type type) {
  return std::make_shared<Expr>(Expr{.op = Op::Real, .type = type, .real = value});
}

ExprPtr access(const Variable *variable, std::vector<ExprPtr> subscripts) {
  return std::make_shared<Expr>(Expr{.op = Op::Access,
                                     .type = variable->type,
                                     .operands = std::move(subscripts),
                                     .variable = variable});
}

ExprPtr operation(Op op, Type type, std::vector<ExprPtr> operands) {
  return std::make_shared<Expr>(Expr{.op = op, .type = type, .operands = std::move(operands)});
}

ExprPtr binary(Op op, ExprPtr left, ExprPtr right) {
  Type type = isPredicate(op) ? IntType : left->type;
  return operation(op, type, {std::move(left), std::move(right)});
}

ExprPtr convert(ExprPtr value, Type type) {
  if (value->type == type)
    return value;
  // Every arithmetic type holds these exactly.
  if (value->op == Op::Integer && value->integer >= 0 && value->integer < 128 && type.lanes == 1)
    return type.isReal() ? real(double(value->integer), type) : integer(value->integer, type);
  return operation(Op::Cast, type, {std::move(value)});
}

ExprPtr narrowed(ExprPtr value, Type type) {
  ExprPtr result = convert(value, type);
  if (result == value || result->op != Op::Cast)
    return result;
  return std::make_shared<Expr>(
      Expr{.op = Op::Cast, .type = type, .operands = {value}, .fits = true});
}

ExprPtr withOperands(const Expr &original, std::vector<ExprPtr> operands) {
  auto copy = std::make_shared<Expr>(original);
  copy->operands = std::move(operands);
  return copy;
}

ExprPtr wrappingAround(const ExprPtr &expr) {
  if (expr->type.kind != Type::Signed ||
      !(expr->op == Op::Add || expr->op == Op::Sub || expr->op == Op::Mul ||
        expr->op == Op::Negate || expr->op == Op::Shl))
    return expr;
  auto result = std::make_shared<Expr>(*expr);
  result->type.kind = Type::Unsigned;
  result->speculative = false;
  for (ExprPtr &operand : result->operands)
    operand = operand->op == Op::Cast && operand->type == expr->type &&
                      operand->operands[0]->type == result->type
                  ? operand->operands[0]
                  : convert(operand, result->type);
  return convert(result, expr->type);
}

ExprPtr roundedByItself(const ExprPtr &value) {
  if (value->op == Op::Negate)
    return withOperands(*value, {roundedByItself(value->operands[0])});
  if (value->op != Op::Mul || !value->type.isReal())
    return value;
  auto result = std::make_shared<Expr>(*value);
  result->rounded = true;
  return result;
}

ExprPtr clone(const ExprPtr &expr) {
  std::vector<ExprPtr> operands;
  std::ranges::transform(expr->operands, std::back_inserter(operands), clone);
  return withOperands(*expr, std::move(operands));
}

size_t nodeCount(const ExprPtr &expr) {
  size_t nodes = 0;
  walk(expr, [&](const ExprPtr &) { ++nodes; });
  return nodes;
}

bool isLiteral(const ExprPtr &expr, int64_t value) {
  return expr->op == Op::Integer && expr->integer == value;
}

bool holdsAllOf(Type wide, Type narrow) {
  return wide.kind == narrow.kind ? wide.bits >= narrow.bits
                                  : wide.kind == Type::Signed && wide.bits > narrow.bits;
}

bool isLazy(Op op) {
  return op == Op::Select || op == Op::And || op == Op::Or;
}

bool isComparison(Op op) {
  return op >= Op::Lt && op <= Op::Ne;
}

bool isPredicate(Op op) {
  return isComparison(op) || op == Op::And || op == Op::Or || op == Op::Not;
}

namespace {

bool isAllOnes(const Expr &value) {
  if (value.op == Op::Cast) {
    Type from = value.operands[0]->type;
    return (from.kind == Type::Signed || from.bits >= value.type.bits) &&
           isAllOnes(*value.operands[0]);
  }
  if (value.op == Op::Negate || value.op == Op::Complement)
    return isLiteral(value.operands[0], value.op == Op::Negate);
  if (value.variable && value.variable->kind == Variable::Constant)
    return isAllOnes(*value.variable->definition);
  return value.op == Op::Integer &&
         (value.integer == -1 || uint64_t(value.integer) == UINT64_MAX >> (64 - value.type.bits));
}

} // namespace

bool endsByWrapping(const Expr &test, const Expr &counter) {
  if (test.op == Op::Cast && isPredicate(test.operands[0]->op))
    return endsByWrapping(*test.operands[0], counter);
  return counter.type.kind == Type::Unsigned &&
         (test.op == Op::Lt || (test.op == Op::Ne && isAllOnes(*test.operands[1]))) &&
         sameExpr(*test.operands[0], counter);
}

bool onlyTestsJumps(const ExprPtr &test) {
  if (test->op == Op::And)
    return std::ranges::all_of(test->operands, onlyTestsJumps);
  return test->op == Op::Not && test->operands[0]->variable &&
         test->operands[0]->variable->isJumpFlag;
}

const ExprPtr &withoutExactCasts(const ExprPtr &expr) {
  bool isExact = expr->op == Op::Cast && !expr->type.isReal() &&
                 !expr->operands[0]->type.isReal() &&
                 (expr->fits || holdsAllOf(expr->type, expr->operands[0]->type));
  return isExact ? withoutExactCasts(expr->operands[0]) : expr;
}

bool sameExpr(const Expr &a, const Expr &b) {
  return a.op == b.op && a.op != Op::Unknown && a.type == b.type && a.variable == b.variable &&
         a.integer == b.integer &&
         std::bit_cast<uint64_t>(a.real) == std::bit_cast<uint64_t>(b.real) &&
         ((a.op != Op::Call && a.op != Op::HostCall && a.op != Op::Helper) || a.text == b.text) &&
         std::ranges::equal(a.operands, b.operands,
                            [](const ExprPtr &x, const ExprPtr &y) { return sameExpr(*x, *y); });
}

void walk(const ExprPtr &root, const std::function<void(const ExprPtr &)> &visit) {
  if (!root)
    return;
  visit(root);
  for (const ExprPtr &operand : root->operands)
    walk(operand, visit);
}

const Expr &withoutCasts(const Expr &expr) {
  return expr.op == Op::Cast ? withoutCasts(*expr.operands[0]) : expr;
}

bool mentions(const ExprPtr &root, const Variable *variable) {
  return root && (root->variable == variable ||
                  std::ranges::any_of(root->operands, [&](const ExprPtr &operand) {
                    return mentions(operand, variable);
                  }));
}

bool anyNode(const ExprPtr &root, const std::function<bool(const Expr &)> &test) {
  return root && (test(*root) || std::ranges::any_of(root->operands, [&](const ExprPtr &operand) {
                    return anyNode(operand, test);
                  }));
}

ExprPtr replaceParts(const ExprPtr &root, const std::function<ExprPtr(const ExprPtr &)> &replace) {
  if (!root)
    return nullptr;
  if (ExprPtr replacement = replace(root))
    return replacement;
  std::vector<ExprPtr> operands;
  for (const ExprPtr &operand : root->operands)
    operands.push_back(replaceParts(operand, replace));
  return operands == root->operands ? root : withOperands(*root, std::move(operands));
}

ExprPtr substitute(const ExprPtr &root, const Substitution &values) {
  return replaceParts(root, [&](const ExprPtr &node) -> ExprPtr {
    auto found = values.find(node->variable);
    return found == values.end() ? nullptr : convert(found->second, node->type);
  });
}

} // namespace lw
