#include "codegen/kernels/Records.h"
#include "codegen/Support.h"
#include "codegen/kernels/MaskedLanes.h"
#include "codegen/kernels/Vectorizer.h"
#include "ir/IndexAlgebra.h"
#include "ir/RunningExtreme.h"

#include <algorithm>
#include <span>

namespace lw {
namespace {

/// In one stretch.
constexpr int Vectors = 4;

/// The test for a new record, with the body's temporaries put in; null for any other loop.
ExprPtr recordTestOf(const Code &loop) {
  if (!countsUp(loop) || loop.body.empty() || loop.body.back().kind != Code::If ||
      !loop.body.back().otherwise.empty())
    return nullptr;
  const Code &branch = loop.body.back();
  VariableSet own;
  Substitution temporaries;
  for (const Code &code : std::span(loop.body).first(loop.body.size() - 1)) {
    bool assigns = code.kind == Code::Evaluate && code.expr->op == Op::Assign;
    const Variable *target = assigns ? code.expr->operands[0]->variable : nullptr;
    if (code.kind == Code::Declare && !code.expr && !code.variable->isArray())
      own.insert(code.variable);
    // One that the test does not use would not raise its exceptions.
    else if (own.contains(target) && temporaries.empty() && mentions(branch.expr, target))
      temporaries[target] = roundedByItself(code.expr->operands[1]);
    else
      return nullptr;
  }
  const Expr &test = withoutCasts(*branch.expr);
  if (test.op != Op::Lt && test.op != Op::Gt)
    return nullptr;
  VariableSet stored = storedIn(branch.body);
  for (int side : {0, 1}) {
    const ExprPtr &record = test.operands[side];
    ExprPtr value = substitute(test.operands[1 - side], temporaries);
    bool isKept = std::ranges::any_of(branch.body, [&](const Code &code) {
      return code.kind == Code::Evaluate && code.expr->op == Op::Assign &&
             sameExpr(*code.expr->operands[0], *record) &&
             sameExpr(*code.expr->operands[1], *test.operands[1 - side]);
    });
    if (isKept && !mentions(record, loop.variable) && !own.contains(record->variable) &&
        isVectorArithmetic(value) && mentions(value, loop.variable) &&
        readsAlong(value, loop.variable) && value->type.lanes == 1 &&
        !anyNode(value, [&](const Expr &e) {
          return stored.contains(e.variable) || own.contains(e.variable);
        }))
      return binary((test.op == Op::Gt) == (side == 1) ? Op::Gt : Op::Lt, value, record);
  }
  return nullptr;
}

Code inStretches(const Code &loop, const Expr &test, int vectorBytes, VariablePool &pool) {
  const ExprPtr &value = test.operands[0], &record = test.operands[1];
  int lanes = vectorBytes / value->type.bytes();
  Type maskType{Type::Signed, value->type.bits, lanes};
  const Variable *first = pool.scalar(loop.variable->name + "_stretch"),
                 *beats = pool.scalar("beats", maskType);
  Code stretches = loop, each = loop, rest = loop;
  stretches.variable = first;
  stretches.start = nullptr;
  stretches.step = int64_t(Vectors) * lanes;
  stretches.expr =
      binary(loop.expr->op, plus(access(first), stretches.step - 1), loop.expr->operands[1]);
  each.start = rest.start = access(first);
  each.expr = binary(Op::Lt, access(loop.variable), plus(access(first), stretches.step));

  ExprPtr some;
  for (int copy = 0; copy < Vectors; ++copy) {
    ExprPtr own = operation(
        test.op, maskType,
        {widenAlong(value, loop.variable, plus(access(first), int64_t(copy) * lanes), lanes),
         operation(Op::Lanes, record->type.withLanes(lanes), {record})});
    some = some ? binary(Op::BitOr, some, own) : own;
  }
  stretches.body = {declare(beats, some)};
  append(stretches.body, onlyIf(helperCall(anyLaneHelper(maskType), {access(beats)}), {each}));
  return block({declare(first, loop.start), stretches, rest});
}

} // namespace

Codes withRecordsSoughtInLanes(Codes codes, int vectorBytes, VariablePool &pool) {
  for (Code &code : codes) {
    if (ExprPtr test = recordTestOf(code)) {
      code = inStretches(code, *test, vectorBytes, pool);
      continue;
    }
    code.body = withRecordsSoughtInLanes(std::move(code.body), vectorBytes, pool);
    code.otherwise = withRecordsSoughtInLanes(std::move(code.otherwise), vectorBytes, pool);
  }
  return codes;
}

} // namespace lw
