#include "codegen/threads/VectorSpelling.h"

#include <algorithm>

namespace lw {
namespace {

bool isBroadcast(const ExprPtr &expr) {
  return expr->op == Op::Lanes && expr->operands.size() == 1;
}

ExprPtr reinterpreted(const ExprPtr &value, Type type) {
  const ExprPtr &bits = value->op == Op::Reinterpret ? value->operands[0] : value;
  return bits->type == type && !isComparison(bits->op) ? bits
                                                       : operation(Op::Reinterpret, type, {bits});
}

/// One statement's expression, with the temporaries that it needs.
class Speller {
public:
  explicit Speller(VariablePool &pool) : pool(pool) {}

  ExprPtr spell(const ExprPtr &expr) {
    if (expr->type.lanes == 1 || expr->op == Op::Access)
      return expr;
    std::vector<ExprPtr> operands;
    for (const ExprPtr &operand : expr->operands)
      operands.push_back(takesScalar(*expr, operand) ? operand->operands[0] : spell(operand));
    Type type = expr->type;
    if (isBroadcast(expr))
      return operation(Op::Lanes, type, std::vector(type.lanes, named("each", operands[0])));
    if (isComparison(expr->op))
      return reinterpreted(withOperands(*expr, operands), type);
    if (expr->op == Op::Cast && !type.isReal() && !operands[0]->type.isReal() &&
        type.bits == operands[0]->type.bits)
      return reinterpreted(operands[0], type);
    if (expr->op == Op::Select && operands[0]->type.lanes > 1)
      return blend(named("mask", operands[0]), operands[1], operands[2]);
    return expr->op == Op::Call ? laneByLane(*expr, operands) : withOperands(*expr, operands);
  }

  Codes temporaries;

private:
  /// Operators widen a scalar beside a vector by themselves.
  static bool takesScalar(const Expr &parent, const ExprPtr &operand) {
    return parent.op >= Op::Add && parent.op <= Op::Ne && isBroadcast(operand) &&
           operand->type.bits >= IntType.bits && !std::ranges::all_of(parent.operands, isBroadcast);
  }

  ExprPtr named(const std::string &name, const ExprPtr &value) {
    if (value->operands.empty())
      return value;
    temporaries.push_back(declare(pool.scalar(name, value->type), value));
    return access(temporaries.back().variable);
  }

  static ExprPtr blend(const ExprPtr &mask, const ExprPtr &yes, const ExprPtr &no) {
    Type bits = mask->type;
    ExprPtr taken = operation(Op::BitAnd, bits, {reinterpreted(yes, bits), mask});
    ExprPtr left = operation(Op::BitAnd, bits,
                             {reinterpreted(no, bits), operation(Op::Complement, bits, {mask})});
    return reinterpreted(operation(Op::BitOr, bits, {taken, left}), yes->type);
  }

  ExprPtr laneByLane(Expr call, std::vector<ExprPtr> arguments) {
    for (ExprPtr &argument : arguments)
      argument = named("argument", argument);
    Type type = std::exchange(call.type, call.type.withLanes(1));
    std::vector<ExprPtr> results;
    for (int lane = 0; lane < type.lanes; ++lane) {
      call.operands.clear();
      for (const ExprPtr &argument : arguments)
        call.operands.push_back(std::make_shared<Expr>(
            Expr{.op = Op::Lane, .type = call.type, .operands = {argument}, .integer = lane}));
      results.push_back(std::make_shared<Expr>(call));
    }
    return operation(Op::Lanes, type, results);
  }

  VariablePool &pool;
};

} // namespace

Codes spellVectors(const Codes &codes, VariablePool &pool) {
  Codes result;
  for (Code code : codes) {
    Speller speller(pool);
    if (code.expr && (code.kind == Code::Evaluate || code.kind == Code::Declare))
      code.expr = speller.spell(code.expr);
    code.body = spellVectors(code.body, pool);
    code.otherwise = spellVectors(code.otherwise, pool);
    bool scoped = code.kind == Code::Evaluate && !speller.temporaries.empty();
    speller.temporaries.push_back(std::move(code));
    append(result, scoped ? Codes{block(speller.temporaries)} : speller.temporaries);
  }
  return result;
}

} // namespace lw
