#include "codegen/Extremes.h"
#include "ir/IndexAlgebra.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>
#include <span>

namespace lw {
namespace {

/// Beyond every index of an object that exists.
constexpr int64_t Beyond = int64_t(1) << 58;

/// A formula of up to this many nodes is repeated where it is needed.
constexpr size_t MaxRepeatedNodes = 12;

using Exprs = std::vector<ExprPtr>;

void addOnce(Exprs &exprs, const ExprPtr &expr) {
  if (std::ranges::none_of(exprs, [&](auto &known) { return sameExpr(*known, *expr); }))
    exprs.push_back(expr);
}

/// As a balanced tree, since C spells out the operands of a minimum twice.
ExprPtr joinedBy(Op op, std::span<const ExprPtr> parts) {
  size_t half = parts.size() / 2;
  return half == 0 ? parts.front()
                   : binary(op, joinedBy(op, parts.first(half)), joinedBy(op, parts.subspan(half)));
}

Exprs conditionsOf(const std::vector<Candidate> &candidates, const ExprPtr &onlyOfValue) {
  Exprs conditions;
  for (auto &[counts, value] : candidates) {
    if (onlyOfValue && !sameExpr(*value, *onlyOfValue))
      continue;
    if (isLiteral(counts, 1))
      return {counts};
    if (!isLiteral(counts, 0))
      addOnce(conditions, counts);
  }
  return conditions;
}

/// Each value once, with no condition if it counts whenever any does.
std::vector<Candidate> merged(const std::vector<Candidate> &candidates) {
  Exprs all = conditionsOf(candidates, nullptr), values;
  for (auto &[counts, value] : candidates)
    if (!isLiteral(counts, 0))
      addOnce(values, value);
  std::vector<Candidate> result;
  for (const ExprPtr &value : values) {
    Exprs own = conditionsOf(candidates, value);
    bool countsIfAnyDoes =
        isLiteral(own.front(), 1) || (!isLiteral(all.front(), 1) && own.size() == all.size());
    result.push_back({countsIfAnyDoes ? nullptr : joinedBy(Op::Or, own), value});
  }
  return result;
}

ExprPtr neutralFor(Op op) {
  return integer(op == Op::Min ? Beyond : -Beyond);
}

} // namespace

ExprPtr anyCounts(const std::vector<Candidate> &candidates) {
  Exprs conditions = conditionsOf(candidates, nullptr);
  return conditions.empty() ? integer(0, IntType) : joinedBy(Op::Or, conditions);
}

ExprPtr extremeOf(Op op, const std::vector<Candidate> &candidates) {
  Exprs terms;
  for (auto &[counts, value] : merged(candidates))
    terms.push_back(counts ? operation(Op::Select, IndexType, {counts, value, neutralFor(op)})
                           : value);
  return terms.empty() ? integer(0) : joinedBy(op, terms);
}

ExprPtr NamedIndices::name(VariablePool &pool, const std::string &wish, const ExprPtr &value) {
  if (nodeCount(value) <= MaxRepeatedNodes)
    return value;
  ExprPtr result = access(variables.emplace_back(pool.scalar(wish)));
  assignments.push_back(assign(result, value));
  return result;
}

ExprPtr NamedIndices::extreme(VariablePool &pool, const std::string &wish, Op op,
                              const std::vector<Candidate> &candidates) {
  std::vector<Candidate> terms = merged(candidates);
  if (ExprPtr whole = extremeOf(op, candidates);
      terms.size() < 2 || (terms.size() == 2 && nodeCount(whole) <= MaxRepeatedNodes))
    return name(pool, wish, whole);
  ExprPtr best = access(variables.emplace_back(pool.scalar(wish)));
  assignments.push_back(assign(best, neutralFor(op)));
  for (auto &[counts, value] : terms)
    append(assignments, onlyIf(both(counts, binary(op == Op::Min ? Op::Lt : Op::Gt, value, best)),
                               {assign(best, value)}));
  return best;
}

Codes NamedIndices::around(Codes uses) const {
  if (variables.empty())
    return uses;
  Codes all;
  for (const Variable *variable : variables)
    all.push_back(declare(variable));
  append(all, assignments);
  all.push_back(block(std::move(uses)));
  return {block(withoutDeadStores(std::move(all)))};
}

std::vector<ExprPtr> loosened(Op op, std::vector<ExprPtr> values) {
  for (ExprPtr &own : values)
    for (const ExprPtr &other : values)
      if (ExprPtr gap = minus(other, own);
          gap->op == Op::Integer && (op == Op::Min ? gap->integer < 0 : gap->integer > 0))
        own = other;
  return values;
}

ExprPtr orZero(const ExprPtr &condition, const ExprPtr &value) {
  if (isLiteral(condition, 0) || sameExpr(*value, *integer(0)))
    return integer(0);
  return condition->op == Op::Integer
             ? value
             : operation(Op::Select, IndexType, {condition, value, integer(0)});
}

} // namespace lw
