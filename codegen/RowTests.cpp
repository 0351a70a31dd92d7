#include "codegen/RowTests.h"

#include <algorithm>

namespace lw {
namespace {

ExprPtr negated(const ExprPtr &test) {
  return operation(Op::Not, IntType, {test});
}

/// `body` under the tests in `root` that decide whether it evaluates `part`.
Codes whereEvaluated(const ExprPtr &root, const Expr &part, Codes body) {
  for (size_t at = 0; at < root->operands.size(); ++at) {
    if (!anyNode(root->operands[at], [&](const Expr &e) { return &e == &part; }))
      continue;
    body = whereEvaluated(root->operands[at], part, body);
    if (at == 0 || !isLazy(root->op))
      return body;
    return onlyIf(at == 2 || root->op == Op::Or ? negated(root->operands[0]) : root->operands[0],
                  body);
  }
  return body;
}

/// `body` in the loops and branches around `node`.
Codes whereRun(const Model &model, const Node *node, Codes body) {
  for (; model.reach.contains(node->parent); node = node->parent) {
    const Node &outer = *node->parent;
    if (outer.kind == Node::If)
      body = onlyIf(node == outer.children[0] ? outer.expr : negated(outer.expr), body);
    else if (outer.kind == Node::Loop && freeVariables(body).contains(outer.variable))
      body = {{Code::For, outer.variable, outer.expr, outer.start, outer.step, body}};
    // Its iterations would all test the same.
    else if (outer.kind == Node::Loop)
      body = onlyIf(substitute(outer.expr, {{outer.variable, outer.start}}), body);
  }
  return body;
}

} // namespace

Lines testDataRows(const Model &model, const std::string &flag, Printer &printer) {
  constexpr Type Position{Type::Unsigned, 64};
  VariablePool pool;
  ExprPtr holds = access(pool.scalar(flag, IntType));
  std::vector<Lines> scans;
  Lines lines;
  for (const auto &[index, position, ownSubscript, ownExtent] : model.rowTests) {
    if (ownSubscript)
      continue;
    const Reference &reference = model.references[index];
    const Node *node = model.statementOf(reference).node;
    ExprPtr fits = binary(Op::Lt, convert(reference.expr->operands[position], Position),
                          convert(reference.variable()->extents[position], Position));
    Codes test = whereEvaluated(node->expr, *reference.expr,
                                {assign(holds, binary(Op::BitAnd, holds, fits))});
    if (Lines scan = printer.statements(whereRun(model, node, test));
        !std::ranges::count(scans, scan))
      append(lines, scans.emplace_back(scan));
  }
  return lines;
}

} // namespace lw
