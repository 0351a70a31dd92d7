#include "codegen/kernels/Interior.h"
#include "ir/IndexAlgebra.h"
#include "ir/Speculation.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

/// Each doubles the corners.
constexpr size_t MaxCounters = 3;

class InteriorFinder {
public:
  InteriorFinder(const Codes &body, const Variable *counter, int width, VariablePool &pool)
      : counter(counter), pool(pool), changing(storedIn(body)) {
    walk(body, [&](const Code &code) { changing.insert(code.variable); });
    changing.insert(counter);
    changing.erase(nullptr);
    ranges[counter] = {access(counter), plus(access(counter), width - 1)};
  }

  Codes rewrite(Codes codes) {
    for (Code &code : codes) {
      for (ExprPtr *expr : {&code.start, &code.expr})
        if (*expr && code.kind != Code::For)
          *expr = rewrite(*expr);
      if (code.kind == Code::For && code.start && code.step > 0 && testsCounter(code) &&
          (code.expr->op == Op::Lt || code.expr->op == Op::Le) &&
          code.variable->type == IndexType && isInvariant(code.start) &&
          isInvariant(code.expr->operands[1]))
        ranges[code.variable] = {code.start,
                                 plus(code.expr->operands[1], code.expr->op == Op::Lt ? -1 : 0)};
      code.body = rewrite(std::move(code.body));
      code.otherwise = rewrite(std::move(code.otherwise));
      ranges.erase(code.variable);
    }
    return codes;
  }

  Interior result;

private:
  bool isInvariant(const ExprPtr &expr) const {
    return canSpeculate(expr, Overflows) && !anyNode(expr, [&](const Expr &e) {
             return e.type.isReal() ||
                    (e.variable && (e.variable->isArray() || changing.contains(e.variable)));
           });
  }

  /// The counters of an index that is linear in each of them; nothing for any other.
  std::optional<VariableSet> countersIn(const ExprPtr &index) const {
    if (ranges.contains(index->variable))
      return VariableSet{index->variable};
    if (isInvariant(index))
      return VariableSet();
    if (!isRingOperation(index->op) || index->type != IndexType)
      return std::nullopt;
    VariableSet all;
    for (const ExprPtr &operand : index->operands) {
      std::optional<VariableSet> own = countersIn(operand);
      if (own)
        all.merge(*own);
      if (!own || (index->op == Op::Mul && !own->empty()))
        return std::nullopt;
    }
    return all;
  }

  /// None unless it moves with the block's counter, and is linear in all.
  std::vector<ExprPtr> cornersOf(const ExprPtr &index) const {
    std::optional<VariableSet> counters = countersIn(index);
    if (!counters || !counters->contains(counter) || counters->size() > MaxCounters)
      return {};
    std::vector<ExprPtr> corners{index};
    for (const Variable *each : *counters)
      for (const ExprPtr &corner : std::exchange(corners, {}))
        for (const ExprPtr &end : {ranges.at(each).first, ranges.at(each).second})
          corners.push_back(simplifyIndex(substitute(corner, {{each, end}})));
    // The original may never compute them.
    std::ranges::transform(corners, corners.begin(), withoutOverflow);
    return corners;
  }

  void require(const ExprPtr &test) {
    if (std::ranges::none_of(required, [&](auto &known) { return sameExpr(*known, *test); }))
      result.test = both(result.test, required.emplace_back(test));
  }

  /// A variable with the value that `of` has at every corner.
  ExprPtr steady(const std::string &name, const std::vector<ExprPtr> &corners,
                 const std::function<ExprPtr(const ExprPtr &)> &of) {
    ExprPtr first = of(corners.front());
    auto known = std::ranges::find_if(
        result.before, [&](const Code &code) { return sameExpr(*code.expr, *first); });
    ExprPtr value = access(
        known != result.before.end()
            ? known->variable
            : result.before.emplace_back(declare(pool.scalar(name, first->type), first)).variable);
    for (const ExprPtr &corner : corners | std::views::drop(1))
      require(binary(Op::Eq, of(corner), value));
    return value;
  }

  ExprPtr comparison(const ExprPtr &test) {
    std::vector<ExprPtr> corners =
        test->operands[0]->type.kind == Type::Signed
            ? cornersOf(minus(asIndex(test->operands[0]), asIndex(test->operands[1])))
            : std::vector<ExprPtr>();
    auto outcome = [&](Op op) {
      return steady("side", corners,
                    [&](const ExprPtr &gap) { return binary(op, gap, integer(0)); });
    };
    if (corners.empty())
      return test;
    if (test->op != Op::Eq && test->op != Op::Ne)
      return outcome(test->op);
    ExprPtr below = outcome(Op::Lt), differs = binary(Op::Or, below, outcome(Op::Gt));
    return test->op == Op::Ne ? differs : operation(Op::Not, IntType, {differs});
  }

  ExprPtr division(const ExprPtr &expr) {
    if (expr->type.kind != Type::Signed)
      return expr;
    ExprPtr dividend = asIndex(expr->operands[0]), divisor = asIndex(expr->operands[1]);
    std::vector<ExprPtr> corners = cornersOf(dividend);
    // A quotient by a small number changes within every block.
    if (corners.empty() || !isInvariant(divisor) ||
        (divisor->op == Op::Integer && divisor->integer < 128))
      return expr;
    ExprPtr safe = binary(Op::Max, withoutOverflow(divisor), integer(1));
    require(binary(Op::Gt, withoutOverflow(divisor), integer(0)));
    ExprPtr quotient = steady("quotient", {corners.front()},
                              [&](const ExprPtr &corner) { return binary(Op::Div, corner, safe); });
    require(binary(Op::Ge, quotient, integer(0)));
    // One division will do, if each corner then leaves a remainder that is in range.
    constexpr Type Natural{Type::Unsigned, 64};
    for (const ExprPtr &corner : corners)
      require(binary(
          Op::Lt,
          convert(withoutOverflow(binary(Op::Sub, corner, binary(Op::Mul, quotient, divisor))),
                  Natural),
          convert(safe, Natural)));
    return narrowed(expr->op == Op::Div ? quotient
                                        : minus(dividend, binary(Op::Mul, quotient, divisor)),
                    expr->type);
  }

  /// The side on which a value moves is the wide one, so only that is provided for.
  ExprPtr choice(const ExprPtr &expr, const ExprPtr &test, const ExprPtr &yes, const ExprPtr &no) {
    bool movesIfTrue = mentions(yes, counter);
    bool isOfEdge = std::ranges::any_of(
        result.before, [&](const Code &code) { return mentions(test, code.variable); });
    if (!isOfEdge || !isInvariant(test) || movesIfTrue == mentions(no, counter))
      return expr;
    require(withoutOverflow(movesIfTrue ? test : operation(Op::Not, IntType, {test})));
    return movesIfTrue ? yes : no;
  }

  ExprPtr rewrite(const ExprPtr &whole) {
    if (!mentions(whole, counter) || whole->operands.empty())
      return whole;
    std::vector<ExprPtr> operands;
    // A conditional store keeps its form, which is all that says when it stores.
    for (const ExprPtr &operand : whole->operands)
      operands.push_back(whole->conditional        ? operand
                         : whole->op == Op::Access ? asIndex(rewrite(operand))
                                                   : rewrite(operand));
    ExprPtr expr = withOperands(*whole, operands);
    if (isComparison(expr->op))
      return comparison(expr);
    if (expr->op == Op::Div || expr->op == Op::Rem)
      return expr->speculative ? expr : division(expr);
    if (expr->op == Op::Min || expr->op == Op::Max)
      return choice(
          expr, comparison(binary(expr->op == Op::Min ? Op::Lt : Op::Gt, operands[0], operands[1])),
          operands[0], operands[1]);
    return expr->op == Op::Select ? choice(expr, operands[0], operands[1], operands[2]) : expr;
  }

  const Variable *counter;
  VariablePool &pool;
  VariableSet changing;
  std::vector<ExprPtr> required;
  /// The first and last values of the block's counter, and of the loops around the code in hand.
  std::map<const Variable *, std::pair<ExprPtr, ExprPtr>, ByOrder> ranges;
};

} // namespace

std::optional<Interior> interiorOf(const Codes &body, const Variable *counter, int width,
                                   VariablePool &pool) {
  InteriorFinder finder(body, counter, width, pool);
  Codes inside = finder.rewrite(body);
  finder.result.body = std::move(inside);
  return finder.result.test ? std::optional(finder.result) : std::nullopt;
}

} // namespace lw
