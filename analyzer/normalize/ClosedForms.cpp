#include "analyzer/normalize/ClosedForms.h"
#include "ir/IndexAlgebra.h"

#include <algorithm>

namespace lw {
namespace {

/// One side of a loop's test, in which nothing that involves the counter wraps.
ExprPtr sideOfTest(const ExprPtr &side, const Variable *counter) {
  if (!mentions(side, counter))
    return asIndex(side);
  if (side->op == Op::Cast && !side->operands[0]->type.isReal())
    return sideOfTest(side->operands[0], counter);
  if (!isRingOperation(side->op))
    return asIndex(side);
  std::vector<ExprPtr> operands;
  for (const ExprPtr &operand : side->operands)
    operands.push_back(sideOfTest(operand, counter));
  return operation(side->op, IndexType, operands);
}

ExprPtr choice(const ExprPtr &test, const ExprPtr &yes, const ExprPtr &no) {
  return operation(Op::Select, IndexType, {test, yes, no});
}

/// `limit` is how often the tests in front of this one let the loop run, if there are any.
ExprPtr tripsUnder(const ExprPtr &test, const Node &loop, const ExprPtr &limit) {
  auto &operands = test->operands;
  if (test->op == Op::Cast && isPredicate(operands[0]->op))
    return tripsUnder(operands[0], loop, limit);
  if (test->op == Op::And) {
    // A `!=` may never fail, so it needs the other side for a limit.
    bool swapped = !limit && anyNode(operands[0], [](const Expr &e) { return e.op == Op::Ne; });
    if (swapped && anyNode(operands[1], [](const Expr &e) { return e.op == Op::Ne; }))
      return nullptr;
    ExprPtr first = tripsUnder(operands[swapped], loop, limit);
    return first ? tripsUnder(operands[!swapped], loop, first) : nullptr;
  }
  if (!isPredicate(test->op))
    return tripsUnder(binary(Op::Ne, test, integer(0, test->type)), loop, limit);
  if (!isComparison(test->op) || test->op == Op::Eq || operands[0]->type.isReal())
    return nullptr;
  // The loop goes on while `room` is positive, and each iteration uses `pace` of it.
  static const Variable position{.name = "position", .type = IndexType};
  ExprPtr room = withCounter(
      minus(sideOfTest(operands[1], loop.variable), sideOfTest(operands[0], loop.variable)),
      loop.variable, access(&position));
  std::optional<int64_t> change = slope(room, &position);
  if (!change || std::abs(*change) > INT32_MAX)
    return nullptr;
  int64_t pace = -*change * loop.step;
  if (test->op == Op::Gt || test->op == Op::Ge || (test->op == Op::Ne && pace < 0)) {
    room = times(room, -1);
    pace = -pace;
  }
  if (pace <= 0)
    return nullptr;
  room = plus(withCounter(room, &position, asIndex(loop.start)),
              test->op == Op::Le || test->op == Op::Ge);
  if (test->op == Op::Ne && limit)
    return pace != 1 || loop.testsAfter ? nullptr
                                        : choice(binary(Op::And, binary(Op::Ge, room, integer(0)),
                                                        binary(Op::Lt, room, limit)),
                                                 room, limit);
  ExprPtr trips =
      room->op == Op::Integer
          ? integer(room->integer > 0 ? (room->integer + pace - 1) / pace : loop.testsAfter)
          : choice(binary(Op::Gt, room, integer(0)),
                   pace == 1 ? room : binary(Op::Div, plus(room, pace - 1), integer(pace)),
                   integer(loop.testsAfter));
  return limit ? choice(binary(Op::Lt, limit, trips), limit, trips) : trips;
}

} // namespace

bool neverWraps(const ExprPtr &value) {
  if (value->type.kind != Type::Signed ||
      (value->op == Op::Cast && withoutExactCasts(value) == value))
    return false;
  return !isRingOperation(value->op) || std::ranges::all_of(value->operands, neverWraps);
}

ExprPtr withCounter(const ExprPtr &index, const Variable *counter, const ExprPtr &value) {
  ExprPtr result = replaceParts(index, [&](const ExprPtr &e) -> ExprPtr {
    bool widened = e->op == Op::Cast && e->type == IndexType && e->operands[0]->variable == counter;
    return widened || e->variable == counter ? narrowed(value, e->type) : nullptr;
  });
  return result->op == Op::Address || result->op == Op::Select ? result : simplifyIndex(result);
}

ExprPtr product(const ExprPtr &a, const ExprPtr &b) {
  return simplifyIndex(binary(Op::Mul, a, b));
}

ExprPtr iterationOf(const Node &loop) {
  ExprPtr distance =
      times(minus(asIndex(access(loop.variable)), asIndex(loop.start)), loop.step > 0 ? 1 : -1);
  return std::abs(loop.step) == 1 ? distance
                                  : binary(Op::Div, distance, integer(std::abs(loop.step)));
}

ExprPtr tripCountOf(const Node &loop) {
  return tripsUnder(loop.expr, loop, nullptr);
}

} // namespace lw
