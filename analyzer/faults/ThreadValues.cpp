#include "analyzer/faults/ThreadValues.h"

namespace lw {
namespace {

bool isThreadNumber(const Expr &expr) {
  return expr.op == Op::Unknown && expr.text == ThreadNumber;
}

/// The `parallel` directive whose every thread runs the node, or null.
const Directive *wholeTeamAt(const Node &node) {
  const Node *runner = runnerOf(&node);
  const Directive *team = runner ? runner->directive : nullptr;
  return team && team->forks && !team->sharesWork() && !team->startsTeams ? team : nullptr;
}

} // namespace

ThreadValues::ThreadValues(const Function &function) {
  for (size_t known = 1; std::exchange(known, varying.size()) != varying.size();)
    walk({function.body}, [&](const Node &node) {
      const Variable *target = node.kind == Node::Statement ? variableSetBy(node) : nullptr;
      if (target && !target->root && !target->type.isReal() && target->automatic &&
          affect(node.expr->operands[1]))
        varying.insert(target);
    });
  walk({function.body}, [&](const Node &node) {
    const Variable *target = variableSetBy(node);
    if (!varying.contains(target))
      return;
    bool isNumber =
        node.kind == Node::Statement && isThreadNumber(withoutCasts(*node.expr->operands[1]));
    const Directive *team = isNumber ? wholeTeamAt(node) : nullptr;
    if (auto [entry, fresh] = numbers.emplace(target, team); entry->second != team)
      entry->second = nullptr;
  });
}

bool ThreadValues::affect(const ExprPtr &expr) const {
  return anyNode(expr, [&](const Expr &e) {
    return e.op == Op::Unknown ? e.text == ThreadIdentity || isThreadNumber(e)
                               : e.variable && varying.contains(e.variable->object());
  });
}

std::optional<bool> ThreadValues::choosesFirst(const Node &test) const {
  const Directive *team = test.kind == Node::If ? wholeTeamAt(test) : nullptr;
  if (!team)
    return std::nullopt;
  auto isNumber = [&](const Expr &operand) {
    const Expr &bare = withoutCasts(operand);
    return isThreadNumber(bare) ||
           (numbers.contains(bare.variable) && numbers.at(bare.variable) == team);
  };
  auto isZero = [](const Expr &operand) {
    return withoutCasts(operand).op == Op::Integer && withoutCasts(operand).integer == 0;
  };
  const Expr *condition = &withoutCasts(*test.expr);
  bool negated = false;
  for (; condition->op == Op::Not; condition = &withoutCasts(*condition->operands[0]))
    negated = !negated;
  const std::vector<ExprPtr> &sides = condition->operands;
  if (isNumber(*condition))
    return negated;
  if ((condition->op == Op::Eq || condition->op == Op::Ne) &&
      ((isNumber(*sides[0]) && isZero(*sides[1])) || (isZero(*sides[0]) && isNumber(*sides[1]))))
    return (condition->op == Op::Eq) != negated;
  return std::nullopt;
}

} // namespace lw
