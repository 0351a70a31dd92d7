#include "analyzer/FlagTests.h"

#include <algorithm>

namespace lw {
namespace {

/// `f != 0` has three outcomes to isl, so this allows up to nine versions.
constexpr size_t MaxExactTests = 2;

/// A flag is an unchanging integer. One that also bounds a loop or moves a subscript counts only
/// where no counter is compared with it, since `i < n - 1` picks out an edge and not a version.
bool testsFlag(const Usage &usage, const ExprPtr &test) {
  auto isCounter = [&](const Expr &e) { return usage.counters.contains(e.variable); };
  bool moves = anyNode(test, isCounter);
  auto isData = [&](const Expr &e) {
    return e.type.isReal() ||
           (e.variable && (e.variable->isArray() || usage.assigned.contains(e.variable)));
  };
  return !anyNode(test, isData) && anyNode(test, [&](const Expr &e) {
    return e.variable && e.variable->kind != Variable::Constant && !isCounter(e) &&
           !(moves && usage.indexing.contains(e.variable));
  });
}

/// The parts of a condition that `!`, `&&` and `||` join.
void addComparisons(const ExprPtr &condition, std::vector<ExprPtr> &found) {
  Op op = condition->op;
  if (op != Op::Not && op != Op::And && op != Op::Or &&
      (op != Op::Cast || !isPredicate(condition->operands[0]->op)))
    return found.push_back(condition);
  for (const ExprPtr &operand : condition->operands)
    addComparisons(operand, found);
}

} // namespace

std::set<const Expr *> manyFlagTests(const Model &model) {
  std::vector<ExprPtr> tests, different;
  walk(model.region.nodes, [&](const Node &node) {
    if (node.kind == Node::If)
      addComparisons(node.expr, tests);
    walk(node.kind == Node::Loop ? nullptr : node.expr, [&](const ExprPtr &e) {
      if (isLazy(e->op))
        addComparisons(e->operands[0], tests);
    });
  });
  std::set<const Expr *> found;
  for (const ExprPtr &test : tests) {
    if (!testsFlag(model.usage, test))
      continue;
    found.insert(test.get());
    if (different.size() <= MaxExactTests &&
        std::ranges::none_of(different, [&](auto &other) { return sameExpr(*other, *test); }))
      different.push_back(test);
  }
  return different.size() > MaxExactTests ? found : std::set<const Expr *>();
}

} // namespace lw
