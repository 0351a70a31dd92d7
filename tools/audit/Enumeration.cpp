#include "tools/audit/Enumeration.h"

namespace lw::audit {
namespace {

constexpr int64_t MaxIterations = 2'000'000;

/// Lists the accesses that one reference makes at the given sizes. It skips code under a test on
/// data, so each of them does happen.
class Enumerator {
public:
  Enumerator(const Model &model, const Reference &reference, ScalarValues sizes)
      : reference(reference), statement(model.statementOf(reference).node),
        values(std::move(sizes)) {
    run(model.region.nodes);
  }

  std::vector<Touch> touches;

private:
  void run(const Nodes &nodes) {
    for (const Node *node : nodes) {
      if (node == statement) {
        visit(node->expr);
      } else if (!encloses(node, statement)) {
        continue;
      } else if (node->kind == Node::Loop) {
        runLoop(*node);
      } else if (node->kind != Node::If) {
        run(node->children);
      } else if (std::optional<int64_t> test = evaluate(node->expr, values)) {
        run({node->children[*test ? 0 : 1]});
      }
    }
  }

  void runLoop(const Node &loop) {
    std::optional<int64_t> start = evaluate(loop.start, values);
    for (int64_t iteration = 0; start && ++spent < MaxIterations; ++iteration) {
      values[loop.variable] = *start + iteration * loop.step;
      if (!(loop.testsAfter && iteration == 0) && !evaluate(loop.expr, values).value_or(0))
        break;
      now.counters.push_back(values[loop.variable]);
      now.iterations.push_back(iteration);
      run(loop.children);
      now.counters.pop_back();
      now.iterations.pop_back();
    }
  }

  void visit(const ExprPtr &expr) {
    if (expr == reference.expr)
      return record();
    bool lazy = isLazy(expr->op);
    std::optional<int64_t> test = lazy ? evaluate(expr->operands[0], values) : std::nullopt;
    for (size_t at = 0; at < expr->operands.size(); ++at)
      if (!lazy || at == 0 || (test && (*test != 0) == (expr->op != Op::Or && at == 1)))
        visit(expr->operands[at]);
  }

  void record() {
    Touch touch = now;
    for (const ExprPtr &subscript : reference.expr->operands) {
      std::optional<int64_t> value = evaluate(subscript, values);
      if (!value)
        return;
      touch.subscripts.push_back(*value);
    }
    touches.push_back(touch);
  }

  const Reference &reference;
  const Node *statement;
  ScalarValues values;
  Touch now;
  int64_t spent = 0;
};

} // namespace

std::optional<std::pair<Touch, Touch>> findPair(const Model &model, const Reference &first,
                                                const Reference &second, const ScalarValues &sizes,
                                                const std::vector<int64_t> &distance) {
  auto keyOf = [&](const Touch &touch, int64_t times) {
    std::vector<int64_t> key = touch.subscripts;
    for (size_t at = 0; at < distance.size(); ++at)
      key.push_back(touch.iterations[at] + times * distance[at]);
    return key;
  };
  std::map<std::vector<int64_t>, Touch> seconds;
  for (const Touch &touch : Enumerator(model, second, sizes).touches)
    seconds.emplace(keyOf(touch, 0), touch);
  for (const Touch &touch : Enumerator(model, first, sizes).touches)
    if (auto other = seconds.find(keyOf(touch, 1)); other != seconds.end())
      return std::pair(touch, other->second);
  return std::nullopt;
}

} // namespace lw::audit
