#include "codegen/kernels/ExtremesInLanes.h"
#include "codegen/kernels/Vectorizer.h"
#include "ir/IndexAlgebra.h"
#include "ir/RunningExtreme.h"

#include <algorithm>

namespace lw {
namespace {

/// Several vectors in flight hide the latency of comparing and choosing.
constexpr int Vectors = 4;

std::optional<RunningExtreme> extremeOf(const Code &loop) {
  if (!countsUp(loop) || loop.body.size() != 1 || loop.body.front().kind != Code::Evaluate)
    return std::nullopt;
  const ExprPtr &statement = loop.body.front().expr;
  std::optional<RunningExtreme> extreme = asRunningExtreme(statement);
  bool suits = extreme && !mentions(statement->operands[0], loop.variable) &&
               mentions(extreme->value, loop.variable) && readsAlong(extreme->value, loop.variable);
  return suits ? extreme : std::nullopt;
}

class ExtremeWriter {
public:
  ExtremeWriter(const Code &loop, const RunningExtreme &extreme, int vectorBytes,
                VariablePool &pool)
      : loop(loop), extreme(extreme), pool(pool), target(loop.body.front().expr->operands[0]),
        lanes(vectorBytes / target->type.bytes()), type(target->type.withLanes(lanes)),
        maskType{Type::Signed, type.bits, lanes},
        beats(extreme.operation == Combiner::Min ? Op::Lt : Op::Gt) {}

  Code write() {
    ExprPtr counter = access(loop.variable);
    Code wide = loop, rest = loop;
    wide.start = rest.start = nullptr;
    wide.step = int64_t(Vectors) * lanes;
    wide.expr = binary(loop.expr->op, plus(counter, wide.step - 1), loop.expr->operands[1]);
    wide.body.clear();

    Codes codes;
    ExprPtr numbers = named("numbers", everywhere(integer(-1, maskType.withLanes(1))), codes);
    std::vector<ExprPtr> bests;
    for (int copy = 0; copy < Vectors; ++copy)
      wide.body.push_back(
          takeVector(copy, bests.emplace_back(named("best", everywhere(target), codes)), numbers));
    codes.push_back(wide);
    for (int copy = 1; copy < Vectors; ++copy)
      codes.push_back(keepBetter(bests.front(), bests[copy]));

    ExprPtr best = named("best", target, codes), isSure;
    for (int lane = 0; lane < lanes; ++lane) {
      codes.push_back(keepBetter(best, laneOf(bests.front(), lane, target->type)));
      ExprPtr isNumber = laneOf(numbers, lane, maskType.withLanes(1));
      isSure = isSure ? binary(Op::BitAnd, isSure, isNumber) : isNumber;
    }
    if (!extreme.byCall)
      isSure = binary(Op::And, isSure, binary(Op::Ne, best, real(0, best->type)));
    codes.push_back({.kind = Code::If,
                     .expr = isSure,
                     .body = onlyIf(binary(beats, best, target), {assign(target, best)}),
                     .otherwise = {assign(counter, loop.start)}});
    return block({declare(loop.variable, loop.start),
                  {.kind = Code::If,
                   .expr = binary(Op::And, wide.expr, binary(Op::Eq, target, target)),
                   .body = codes},
                  rest});
  }

private:
  ExprPtr everywhere(const ExprPtr &value) const {
    return operation(Op::Lanes, value->type.withLanes(lanes), {value});
  }

  ExprPtr named(const std::string &name, const ExprPtr &value, Codes &codes) const {
    codes.push_back(declare(pool.scalar(name, value->type), value));
    return access(codes.back().variable);
  }

  Code keepBetter(const ExprPtr &best, const ExprPtr &value) const {
    ExprPtr test = operation(beats, best->type.lanes > 1 ? maskType : IntType, {value, best});
    return assign(best, operation(Op::Select, best->type, {test, value, best}));
  }

  /// A NaN is noted in `numbers`, and never compared, which would raise an exception.
  Code takeVector(int copy, const ExprPtr &best, const ExprPtr &numbers) const {
    Codes codes;
    ExprPtr first = plus(access(loop.variable), int64_t(copy) * lanes);
    ExprPtr value = named("value", widenAlong(extreme.value, loop.variable, first, lanes), codes);
    ExprPtr isNumber = named("is_number", operation(Op::Eq, maskType, {value, value}), codes);
    append(codes, {assign(numbers, binary(Op::BitAnd, numbers, isNumber)),
                   assign(value, operation(Op::Select, type,
                                           {isNumber, value, everywhere(real(0, target->type))})),
                   keepBetter(best, value)});
    return block(codes);
  }

  const Code &loop;
  const RunningExtreme &extreme;
  VariablePool &pool;
  ExprPtr target;
  int lanes;
  Type type, maskType;
  Op beats;
};

} // namespace

Codes withExtremesInLanes(Codes codes, int vectorBytes, VariablePool &pool) {
  for (Code &code : codes) {
    if (std::optional<RunningExtreme> extreme = extremeOf(code);
        extreme && extreme->value->type.lanes == 1) {
      code = ExtremeWriter(code, *extreme, vectorBytes, pool).write();
      continue;
    }
    code.body = withExtremesInLanes(std::move(code.body), vectorBytes, pool);
    code.otherwise = withExtremesInLanes(std::move(code.otherwise), vectorBytes, pool);
  }
  return codes;
}

} // namespace lw
