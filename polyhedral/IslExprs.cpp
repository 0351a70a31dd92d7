#include "polyhedral/IslExprs.h"
#include "ir/IndexAlgebra.h"

namespace lw {
namespace {

constexpr int64_t MaxConstant = int64_t(1) << 61;

Op opOf(isl_ast_expr_op_type type) {
  static const std::map<isl_ast_expr_op_type, Op> ops = {
      {isl_ast_expr_op_and, Op::And},       {isl_ast_expr_op_and_then, Op::And},
      {isl_ast_expr_op_or, Op::Or},         {isl_ast_expr_op_or_else, Op::Or},
      {isl_ast_expr_op_max, Op::Max},       {isl_ast_expr_op_min, Op::Min},
      {isl_ast_expr_op_minus, Op::Negate},  {isl_ast_expr_op_add, Op::Add},
      {isl_ast_expr_op_sub, Op::Sub},       {isl_ast_expr_op_mul, Op::Mul},
      {isl_ast_expr_op_div, Op::Div},       {isl_ast_expr_op_fdiv_q, Op::FloorDiv},
      {isl_ast_expr_op_pdiv_q, Op::Div},    {isl_ast_expr_op_pdiv_r, Op::Rem},
      {isl_ast_expr_op_zdiv_r, Op::Rem},    {isl_ast_expr_op_cond, Op::Select},
      {isl_ast_expr_op_select, Op::Select}, {isl_ast_expr_op_eq, Op::Eq},
      {isl_ast_expr_op_le, Op::Le},         {isl_ast_expr_op_lt, Op::Lt},
      {isl_ast_expr_op_ge, Op::Ge},         {isl_ast_expr_op_gt, Op::Gt}};
  return ops.at(type);
}

/// To find where a strided loop meets a tile, isl multiplies a size by the tile's whole span.
bool mayOverflow(const Expr &product) {
  if (product.op != Op::Mul || product.operands[0]->op != Op::Integer)
    return false;
  const ExprPtr &size =
      product.operands[1]->op == Op::Cast ? product.operands[1]->operands[0] : product.operands[1];
  return size->variable && std::abs(product.operands[0]->integer) >
                               INT64_MAX / 4 / (size->type.bits == 64 ? MaxSize : int64_t(1) << 32);
}

ExprPtr translate(const isl::ast_expr &expr, const std::map<isl_id *, ExprPtr> &iterators) {
  if (expr.isa<isl::ast_expr_int>()) {
    std::optional<int64_t> value = toInteger(expr.as<isl::ast_expr_int>().val());
    if (!value || std::abs(*value) > MaxConstant)
      throw unknown({}, "the new loop bounds would need more than 64 bits");
    return integer(*value);
  }
  if (expr.isa<isl::ast_expr_id>()) {
    isl::id id = expr.as<isl::ast_expr_id>().id();
    auto iterator = iterators.find(id.get());
    invariant(iterator != iterators.end() || variableOf(id), "isl used a name with no meaning");
    return iterator != iterators.end() ? iterator->second : indexOf(variableOf(id));
  }
  auto call = expr.as<isl::ast_expr_op>();
  Op op = opOf(isl_ast_expr_op_get_type(call.get()));
  std::vector<ExprPtr> operands;
  operands.reserve(call.n_arg());
  for (int at = 0; at < int(call.n_arg()); ++at)
    operands.push_back(translate(call.arg(at), iterators));
  if ((op == Op::FloorDiv || op == Op::Div || op == Op::Rem) && anyNode(operands[0], mayOverflow))
    throw unknown({}, "the new loop bounds would need more than 64 bits");
  if (op == Op::Negate || op == Op::Select)
    return operation(op, IndexType, operands);
  ExprPtr result = operands.front();
  for (size_t at = 1; at < operands.size(); ++at)
    result = binary(op, result, operands[at]);
  return result;
}

isl::set alignedWith(const isl::set &set, const isl::space &space) {
  return set.intersect(space.params().universe_set());
}

} // namespace

ExprPtr indexOf(const Variable *variable) {
  return convert(access(variable), IndexType);
}

ExprPtr fromIsl(const isl::ast_expr &expr, const std::map<isl_id *, ExprPtr> &iterators) {
  return simplifyIndex(translate(expr, iterators));
}

ExprPtr exprOf(const isl::pw_aff &value, const isl::set &known) {
  isl::set where = alignedWith(known.intersect(value.domain()), value.space());
  if (where.is_empty())
    return integer(0);
  return fromIsl(
      isl::ast_build::from_context(where).expr_from(value.gist_params(where).coalesce()));
}

ExprPtr conditionOf(const isl::set &set, const isl::set &known) {
  if (bool always = known.is_subset(set); always || known.is_disjoint(set))
    return integer(always, IntType);
  isl::set tested = set.gist(known).coalesce();
  return fromIsl(
      isl::ast_build::from_context(alignedWith(known, tested.space())).expr_from(tested));
}

isl::pw_aff affineOf(const ExprPtr &index) {
  auto operand = [&](int at) { return affineOf(index->operands[at]); };
  switch (index->op) {
  case Op::Integer:
    return constant(index->integer);
  case Op::Access:
    return named(index->variable);
  case Op::Cast:
    return operand(0);
  case Op::Negate:
    return operand(0).neg();
  case Op::Add:
    return operand(0).add(operand(1));
  case Op::Sub:
    return operand(0).sub(operand(1));
  case Op::Mul:
    return operand(0).mul(operand(1));
  case Op::Div:
    return operand(0).tdiv_q(operand(1));
  case Op::Rem:
    return operand(0).tdiv_r(operand(1));
  case Op::FloorDiv:
    return operand(0).div(operand(1)).floor();
  case Op::Min:
    return operand(0).min(operand(1));
  case Op::Max:
    return operand(0).max(operand(1));
  default:
    invariant(index->op == Op::Select, "an index expression is not affine");
    isl::set test = setOf(index->operands[0]);
    return operand(1).intersect_params(test).union_add(operand(2).subtract_domain(test));
  }
}

isl::set setOf(const ExprPtr &condition) {
  auto &operands = condition->operands;
  if (condition->op == Op::Integer)
    return condition->integer ? everything() : nothing();
  if (condition->op == Op::And)
    return setOf(operands[0]).intersect(setOf(operands[1]));
  if (condition->op == Op::Or)
    return setOf(operands[0]).unite(setOf(operands[1]));
  return compare(condition->op, affineOf(operands[0]), affineOf(operands[1]));
}

ExprPtr withSizesSpelledOut(const ExprPtr &index) {
  return replaceParts(index, [](const ExprPtr &e) {
    bool isDerived =
        e->variable && e->variable->kind == Variable::Scalar && e->variable->definition;
    return isDerived ? clone(e->variable->definition) : nullptr;
  });
}

ExprPtr both(const ExprPtr &a, const ExprPtr &b) {
  auto trivial = [](const ExprPtr &e) { return !e || (e->op == Op::Integer && e->integer); };
  if (trivial(a))
    return trivial(b) ? nullptr : b;
  return trivial(b) ? a : binary(Op::And, a, b);
}

isl::set sizeLimits(const Model &model) {
  isl::set limits = model.typeLimits;
  for (const Variable *size : model.sizes)
    if (size->type.bits == 64)
      limits = limits.intersect(within(named(size), constant(-MaxSize), constant(MaxSize + 1)));
  return limits;
}

} // namespace lw
