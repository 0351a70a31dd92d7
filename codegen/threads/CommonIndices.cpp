#include "codegen/threads/CommonIndices.h"
#include "ir/IndexAlgebra.h"

#include <algorithm>

namespace lw {
namespace {

/// A shorter body reads better as it is.
constexpr size_t LeastUses = 6, LeastNodes = 5;

/// The subscript without its constant term.
ExprPtr baseOf(const ExprPtr &subscript) {
  bool hasConstant = (subscript->op == Op::Add || subscript->op == Op::Sub) &&
                     subscript->operands[1]->op == Op::Integer;
  return hasConstant ? subscript->operands[0] : subscript;
}

struct Base {
  ExprPtr value;
  size_t uses = 0;
  const Variable *name = nullptr;
};

/// Counts the subscripts that `expr` surely computes, and that keep their value throughout.
void count(const ExprPtr &expr, const VariableSet &changing, std::vector<Base> &bases) {
  for (const ExprPtr &operand : expr->operands)
    if (!isLazy(expr->op) || operand == expr->operands[0])
      count(operand, changing, bases);
  if (expr->op != Op::Access || expr->operands.empty())
    return;
  ExprPtr base = baseOf(expr->operands.back());
  bool isSteady = !anyNode(base, [&](const Expr &e) {
    return e.variable ? e.variable->isArray() || changing.contains(e.variable)
                      : e.op != Op::Integer && e.op != Op::Cast && !isRingOperation(e.op);
  });
  if (!isSteady || base->type != IndexType || nodeCount(base) < LeastNodes)
    return;
  auto known =
      std::ranges::find_if(bases, [&](auto &each) { return sameExpr(*each.value, *base); });
  ++(known == bases.end() ? bases.emplace_back(Base{base}) : *known).uses;
}

ExprPtr withNames(const ExprPtr &whole, const std::vector<Base> &bases) {
  return replaceParts(whole, [&](const ExprPtr &e) -> ExprPtr {
    if (e->op != Op::Access || e->operands.empty())
      return nullptr;
    std::vector<ExprPtr> subscripts = e->operands;
    ExprPtr &last = subscripts.back(), base = baseOf(last);
    auto known =
        std::ranges::find_if(bases, [&](auto &each) { return sameExpr(*each.value, *base); });
    if (known == bases.end())
      return nullptr;
    last = base == last ? access(known->name)
                        : withOperands(*last, {access(known->name), last->operands[1]});
    return withOperands(*e, subscripts);
  });
}

} // namespace

Codes withCommonIndices(Codes codes, VariablePool &pool) {
  VariableSet changing = storedIn(codes);
  // A loop that has no start of its own moves a counter from outside it.
  walk(codes, [&](const Code &code) { changing.insert(code.variable); });
  changing.erase(nullptr);
  std::vector<Base> bases;
  for (const Code &code : codes)
    if (code.kind == Code::Evaluate)
      count(code.expr, changing, bases);
  std::erase_if(bases, [](const Base &base) { return base.uses < LeastUses; });

  Codes result;
  for (Base &base : bases)
    result.push_back(declare(base.name = pool.scalar("at"), base.value));
  if (!bases.empty())
    codes = mapExprs(std::move(codes), [&](const ExprPtr &e) { return withNames(e, bases); });
  for (Code &code : codes) {
    code.body = withCommonIndices(std::move(code.body), pool);
    code.otherwise = withCommonIndices(std::move(code.otherwise), pool);
  }
  append(result, std::move(codes));
  return result;
}

} // namespace lw
