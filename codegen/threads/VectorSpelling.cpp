#include "codegen/threads/VectorSpelling.h"
#include "codegen/Support.h"
#include "codegen/kernels/Vectorizer.h"
#include "ir/MathFunctions.h"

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
  Speller(VariablePool &pool, Variables &badLanes, bool hasVectorMath)
      : pool(pool), badLanes(badLanes), hasVectorMath(hasVectorMath) {}

  ExprPtr spell(const ExprPtr &expr) {
    if (expr->type.lanes == 1 || expr->op == Op::Access)
      return expr;
    std::vector<ExprPtr> operands;
    for (const ExprPtr &operand : expr->operands)
      operands.push_back(takesScalar(*expr, operand) ? operand->operands[0] : spell(operand));
    Type type = expr->type;
    if (isBroadcast(expr))
      return operation(Op::Lanes, type, std::vector(type.lanes, named("each", operands[0])));
    // GCC warns if a vector is compared with itself, even one of floating-point numbers.
    if (isComparison(expr->op) && sameExpr(*operands[0], *operands[1]))
      operands[1] = named("same", operands[1]);
    if (isComparison(expr->op))
      return reinterpreted(withOperands(*expr, operands), type);
    if (expr->op == Op::Cast && !type.isReal() && !operands[0]->type.isReal() &&
        type.bits == operands[0]->type.bits)
      return reinterpreted(operands[0], type);
    if (expr->op == Op::Cast && !type.isReal() && !operands[0]->type.isReal())
      return resized(operands[0], type);
    if (expr->op == Op::Select && operands[0]->type.lanes > 1)
      return blend(named("mask", operands[0]), operands[1], operands[2]);
    if (expr->op == Op::Call && functionOf(*expr).vectorForm == MathFunction::SquareRoot)
      return squareRoot(*expr, named("argument", operands[0]));
    if (expr->op == Op::Call && functionOf(*expr).vectorForm == MathFunction::ClearsSign)
      return withoutSign(operands[0]);
    return expr->op == Op::Call ? libraryCall(*expr, operands) : withOperands(*expr, operands);
  }

  Codes temporaries;

private:
  /// Operators widen a scalar beside a vector by themselves.
  static bool takesScalar(const Expr &parent, const ExprPtr &operand) {
    // A call sees a constant as one only if that is passed as it is.
    if (parent.op == Op::Call)
      return functionOf(parent).vectorForm == MathFunction::LaneByLane && isBroadcast(operand);
    return parent.op >= Op::Add && parent.op <= Op::Ne && isBroadcast(operand) &&
           operand->type.bits >= IntType.bits && !std::ranges::all_of(parent.operands, isBroadcast);
  }

  ExprPtr named(const std::string &name, const ExprPtr &value) {
    if (value->operands.empty())
      return value;
    temporaries.push_back(declare(pool.scalar(name, value->type), value));
    return access(temporaries.back().variable);
  }

  /// GCC 12 takes a vector apart to convert it to integers of another size. It does better on a
  /// list of the lanes where they grow, and on halving steps where they shrink.
  ExprPtr resized(ExprPtr value, Type type) {
    if (value->type.bits > type.bits) {
      while (value->type.bits > 2 * type.bits)
        value = convert(value, {type.kind, value->type.bits / 2, type.lanes});
      return convert(value, type);
    }
    value = named("narrow", value);
    std::vector<ExprPtr> each(type.lanes);
    for (int lane = 0; lane < type.lanes; ++lane)
      each[lane] = convert(laneOf(value, lane, value->type.withLanes(1)), type.withLanes(1));
    return operation(Op::Lanes, type, each);
  }

  static ExprPtr blend(const ExprPtr &mask, const ExprPtr &yes, const ExprPtr &no) {
    Type bits = mask->type;
    ExprPtr taken = operation(Op::BitAnd, bits, {reinterpreted(yes, bits), mask});
    auto isZero = [](const ExprPtr &e) {
      return e->operands.empty() && sameExpr(*e, *convert(integer(0), e->type));
    };
    if (no->op == Op::Lanes && std::ranges::all_of(no->operands, isZero))
      return reinterpreted(taken, yes->type);
    ExprPtr left = operation(Op::BitAnd, bits,
                             {reinterpreted(no, bits), operation(Op::Complement, bits, {mask})});
    return reinterpreted(operation(Op::BitOr, bits, {taken, left}), yes->type);
  }

  /// An argument is outside the domain if it is a number and its root is none.
  ExprPtr squareRoot(const Expr &call, const ExprPtr &argument) {
    if (!call.errors)
      return withOperands(call, {argument});
    ExprPtr root = named("root", withOperands(call, {argument}));
    Type mask{Type::Signed, call.type.bits, call.type.lanes};
    auto known = std::ranges::find(badLanes, mask, &Variable::type);
    ExprPtr bad =
        access(known != badLanes.end() ? *known : badLanes.emplace_back(pool.scalar("bad", mask)));
    auto compared = [&](Op op, const ExprPtr &x) {
      return reinterpreted(operation(op, mask, {x, x}), mask);
    };
    temporaries.push_back(assign(
        bad, binary(Op::BitOr, bad,
                    binary(Op::BitAnd, compared(Op::Ne, root), compared(Op::Eq, argument)))));
    return root;
  }

  static ExprPtr withoutSign(const ExprPtr &value) {
    Type bits{Type::Signed, value->type.bits, value->type.lanes};
    ExprPtr rest = integer(bits.bits == 32 ? INT32_MAX : INT64_MAX, bits.withLanes(1));
    return reinterpreted(operation(Op::BitAnd, bits, {reinterpreted(value, bits), rest}),
                         value->type);
  }

  ExprPtr libraryCall(Expr call, std::vector<ExprPtr> arguments) {
    for (ExprPtr &argument : arguments)
      argument = named("argument", argument);
    if (hasVectorMath && functionOf(call).inLibmvecSince && !call.errors &&
        std::ranges::all_of(arguments, [](auto &each) { return each->type.lanes > 1; }))
      return withOperands(call, arguments);
    Type type = std::exchange(call.type, call.type.withLanes(1));
    std::vector<ExprPtr> results;
    for (int lane = 0; lane < type.lanes; ++lane) {
      call.operands.clear();
      for (const ExprPtr &argument : arguments)
        call.operands.push_back(argument->type.lanes > 1 ? laneOf(argument, lane, call.type)
                                                         : argument);
      results.push_back(std::make_shared<Expr>(call));
    }
    return operation(Op::Lanes, type, results);
  }

  VariablePool &pool;
  /// For each type of vector, the lanes in which a square root has had a negative argument.
  Variables &badLanes;
  bool hasVectorMath;
};

ExprPtr withOwnFunctions(const ExprPtr &expr) {
  return replaceParts(expr, [](const ExprPtr &e) -> ExprPtr {
    if (!callsOwnFunction(*e))
      return nullptr;
    std::vector<ExprPtr> arguments;
    std::ranges::transform(e->operands, std::back_inserter(arguments), withOwnFunctions);
    return helperCall((functionOf(*e).isOfCompiler ? "" : "lw_") + e->text + "_" +
                          ExprPrinter().type(e->type),
                      arguments, e->type);
  });
}

Codes spellAll(const Codes &codes, VariablePool &pool, Variables &badLanes, bool hasVectorMath) {
  Codes result;
  for (Code code : codes) {
    Speller speller(pool, badLanes, hasVectorMath);
    if (code.expr && (code.kind == Code::Evaluate || code.kind == Code::Declare))
      code.expr = speller.spell(code.expr);
    code.body = spellAll(code.body, pool, badLanes, hasVectorMath);
    code.otherwise = spellAll(code.otherwise, pool, badLanes, hasVectorMath);
    bool scoped = code.kind == Code::Evaluate && !speller.temporaries.empty();
    speller.temporaries.push_back(std::move(code));
    append(result, scoped ? Codes{block(speller.temporaries)} : speller.temporaries);
  }
  return result;
}

} // namespace

bool callsOwnFunction(const Expr &expr) {
  return expr.op == Op::Call && (functionOf(expr).combiner || functionOf(expr).isOfCompiler);
}

Codes spellVectors(const Codes &codes, bool hasVectorMath, VariablePool &pool) {
  Variables badLanes;
  Codes body = mapExprs(spellAll(codes, pool, badLanes, hasVectorMath), withOwnFunctions), result;
  ExprPtr anyBad;
  for (const Variable *bad : badLanes) {
    Type lane = bad->type.withLanes(1);
    result.push_back(declare(
        bad, operation(Op::Lanes, bad->type, std::vector(bad->type.lanes, integer(0, lane)))));
    for (int at = 0; at < bad->type.lanes; ++at)
      anyBad = anyBad ? binary(Op::Or, anyBad, laneOf(access(bad), at, lane))
                      : laneOf(access(bad), at, lane);
  }
  append(result, body);
  if (anyBad)
    append(result,
           onlyIf(anyBad, {{.kind = Code::Evaluate, .expr = helperCall("lw_domain_error")}}));
  return result;
}

} // namespace lw
