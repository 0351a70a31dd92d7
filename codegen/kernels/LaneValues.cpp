#include "codegen/kernels/LaneValues.h"

#include <algorithm>

namespace lw {

LaneValues::LaneValues(const Codes &body, const Variable *counter) : counter(counter) {
  walk(body, [&](const Code &code) {
    if (code.kind == Code::Declare)
      (code.variable->isArray() ? perLane : declared).insert(code.variable);
  });
  for (size_t known = SIZE_MAX; std::exchange(known, perLane.size()) != perLane.size();)
    spread(body, {});
}

void LaneValues::spread(const Codes &codes, VariableSet settled) {
  for (const Code &code : codes) {
    if (code.kind == Code::Declare) {
      settled.insert(code.variable);
      if (varies(code.expr))
        perLane.insert(code.variable);
    } else if (code.kind == Code::Evaluate && code.expr->op == Op::Assign) {
      const Variable *target = code.expr->operands[0]->variable;
      if (declared.contains(target) &&
          (!settled.contains(target) || varies(code.expr->operands[1])))
        perLane.insert(target);
    } else {
      bool parts = varies(code.expr) || varies(code.start);
      spread(code.body, parts ? VariableSet() : settled);
      spread(code.otherwise, parts ? VariableSet() : settled);
    }
  }
}

bool LaneValues::varies(const ExprPtr &expr) const {
  return anyNode(expr, [&](const Expr &e) {
    return e.variable && (e.variable == counter || perLane.contains(e.variable));
  });
}

bool LaneValues::addWitness(const ExprPtr &witness, Witnesses &witnesses) const {
  if (std::ranges::none_of(witnesses, [&](auto &known) { return sameExpr(*known, *witness); }))
    witnesses.push_back(witness);
  return !anyNode(witness, [](const Expr &e) {
    return e.type.isReal() || (e.variable && e.variable->isArray());
  });
}

bool LaneValues::isLinear(const ExprPtr &whole, Witnesses &witnesses) const {
  const ExprPtr &value = withoutExactCasts(whole);
  if (!varies(value) || value->variable == counter)
    return true;
  // Unsigned arithmetic may wrap around between two lanes.
  if (value->type.kind != Type::Signed)
    return false;
  const std::vector<ExprPtr> &operands = value->operands;
  auto allAreLinear = [&](size_t from) {
    return std::all_of(operands.begin() + from, operands.end(),
                       [&](auto &operand) { return isLinear(operand, witnesses); });
  };
  switch (value->op) {
  case Op::Add:
  case Op::Sub:
  case Op::Negate:
    return allAreLinear(0);
  case Op::Mul:
    return !(varies(operands[0]) && varies(operands[1])) && allAreLinear(0);
  case Op::Select:
    return isSteady(operands[0], witnesses) && allAreLinear(1);
  case Op::Min:
  case Op::Max:
    return allAreLinear(0) && addWitness(binary(Op::Lt, operands[0], operands[1]), witnesses);
  case Op::Div:
  case Op::Rem:
    // A quotient by a small number would change within every vector.
    return !varies(operands[1]) && (operands[1]->op != Op::Integer || operands[1]->integer >= 64) &&
           allAreLinear(0) && addWitness(binary(Op::Div, operands[0], operands[1]), witnesses);
  default:
    return false;
  }
}

bool LaneValues::isSteady(const ExprPtr &whole, Witnesses &witnesses) const {
  const ExprPtr &test =
      isPredicate(withoutCasts(*whole).op) && whole->op == Op::Cast ? whole->operands[0] : whole;
  const std::vector<ExprPtr> &operands = test->operands;
  if (!varies(test))
    return true;
  if (test->op == Op::Not || test->op == Op::And || test->op == Op::Or)
    return std::ranges::all_of(operands, [&](auto &part) { return isSteady(part, witnesses); });
  if (test->op == Op::Ne && isLiteral(operands[1], 0) && isPredicate(withoutCasts(*operands[0]).op))
    return isSteady(operands[0], witnesses);
  if (!isComparison(test->op) || !isLinear(operands[0], witnesses) ||
      !isLinear(operands[1], witnesses))
    return false;
  // Two lines cross at most once.
  return test->op == Op::Eq || test->op == Op::Ne
             ? addWitness(binary(Op::Lt, operands[0], operands[1]), witnesses) &&
                   addWitness(binary(Op::Gt, operands[0], operands[1]), witnesses)
             : addWitness(test, witnesses);
}

} // namespace lw
