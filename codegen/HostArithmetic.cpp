#include "codegen/HostArithmetic.h"
#include "ir/IndexAlgebra.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

/// A derived size has no name in the user's code, only a definition.
ExprPtr spelledOut(const Variable *variable) {
  return variable->kind == Variable::Scalar && variable->definition ? variable->definition
                                                                    : access(variable);
}

bool isNarrow(const ExprPtr &value) {
  const ExprPtr &own = withoutExactCasts(value);
  return own->type.bits < 64 || ((own->op == Op::Div || own->op == Op::Rem) &&
                                 own->type.kind == Type::Signed && isNarrow(own->operands[0]));
}

} // namespace

HostArithmetic::HostArithmetic(const Model &model) : limits(sizeLimits(model)) {}

bool HostArithmetic::fits(const isl::pw_aff &value, Type type, const isl::set &known) const {
  return known.intersect(limits).is_subset(withinType(value, type));
}

ExprPtr HostArithmetic::narrow(const ExprPtr &index, const isl::set &known) {
  if (index->op == Op::Integer)
    return integer(index->integer, int32_t(index->integer) == index->integer ? IntType : IndexType);
  if (index->op == Op::Access || index->op == Op::Cast) {
    const Variable *variable = (index->op == Op::Cast ? index->operands[0] : index)->variable;
    Type type = variable->type;
    if (type.bits == 64 && involves(limits, variable))
      wideSizes.insert(variable);
    return type.kind == Type::Signed || type.bits < 32 ? spelledOut(variable)
                                                       : convert(spelledOut(variable), IndexType);
  }
  if (index->op == Op::FloorDiv) {
    ExprPtr dividend = index->operands[0], divisor = index->operands[1];
    ExprPtr negative = binary(Op::Lt, dividend, integer(0));
    if (!known.is_disjoint(setOf(negative)))
      dividend = operation(Op::Select, IndexType,
                           {negative, plus(dividend, 1 - divisor->integer), dividend});
    return narrow(binary(Op::Div, dividend, divisor), known);
  }
  std::vector<ExprPtr> operands;
  for (const ExprPtr &operand : index->operands)
    operands.push_back(narrow(operand, known));
  if (isPredicate(index->op))
    return withOperands(*index, operands);
  bool wide = std::ranges::any_of(operands, [](auto &e) { return e->type.bits == 64; });
  bool canGrow = index->op == Op::Add || index->op == Op::Sub || index->op == Op::Mul ||
                 index->op == Op::Negate;
  if (!wide && canGrow && !fits(affineOf(index), IntType, known)) {
    ExprPtr &operand = operands[0]->op == Op::Integer ? operands.back() : operands[0];
    operand = operation(Op::Cast, IndexType, {operand});
    wide = true;
  }
  return operation(index->op, wide ? IndexType : IntType, operands);
}

ExprPtr HostArithmetic::narrowTo(Type type, const ExprPtr &index, const isl::set &known) {
  ExprPtr value = narrow(index, known);
  if (value->op == Op::Cast && value->operands[0]->type == type)
    return value->operands[0];
  return value->op == Op::Integer && value->integer >= 0 ? value : convert(value, type);
}

ExprPtr HostArithmetic::limitsUsed() const {
  return sizeLimitTest(wideSizes);
}

ExprPtr sizeLimitTest(const VariableSet &sizes) {
  ExprPtr test;
  for (const Variable *size : sizes) {
    // Compilers warn of a test that cannot fail.
    if (size->type.bits < 64 || (size->definition && isNarrow(size->definition)))
      continue;
    if (size->type.kind == Type::Signed)
      test = both(test, binary(Op::Ge, spelledOut(size), integer(-MaxSize)));
    test = both(test, binary(Op::Le, spelledOut(size), integer(MaxSize, size->type)));
  }
  return test;
}

} // namespace lw
