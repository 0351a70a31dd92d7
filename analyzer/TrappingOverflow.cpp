#include "analyzer/TrappingOverflow.h"
#include "ir/Intervals.h"
#include "ir/Speculation.h"

namespace lw {
namespace {

class OverflowFinder {
public:
  OverflowFinder(Model &model, AffineReader &reader) : model(model), reader(reader) {}

  void visit(const Nodes &nodes) {
    for (const Node *node : nodes) {
      // Its arithmetic has gone into closed forms, which are wider.
      if (node->resolved && !canSpeculate(node->original->expr, ~Overflows))
        model.mayOverflow = node->span;
      const isl::set &reached = model.reach.at(node);
      check(*node, node->start, reached);
      if (node->kind == Node::Loop) {
        visitLoop(*node, reached);
        continue;
      }
      check(*node, node->expr, reached);
      visit(node->children);
    }
  }

private:
  void visitLoop(const Node &loop, const isl::set &reached) {
    // Normalising drops the statements of a header that it resolves.
    if (loop.variable->implicit || model.dataTests.contains(&loop))
      model.mayOverflow = headOf(loop);
    reader.counters.push_back(loop.variable);
    if (anyNode(loop.expr, [&](const Expr &e) {
          return hazardOf(e) == Overflows && mentions(withOperands(e, e.operands), loop.variable);
        }))
      model.mayOverflow = headOf(loop);
    check(loop, loop.expr, reached);
    if (loop.variable->type.kind == Type::Signed)
      assumeFits(loop, named(loop.variable).add_constant(loop.step), loop.variable->type,
                 model.loops.at(&loop).iterations);
    visit(loop.children);
    reader.counters.pop_back();
  }

  void check(const Node &node, const ExprPtr &root, const isl::set &where) {
    walk(root, [&](const ExprPtr &e) {
      if (hazardOf(*e) != Overflows || model.mayOverflow)
        return;
      // A product of sizes would be read as a size of its own, which wraps.
      if (std::optional<isl::pw_aff> value = isLinear(*e) ? reader.value(e, where) : std::nullopt)
        assumeFits(node, *value, e->type, where);
      else
        model.mayOverflow = e->span.line ? e->span : node.span;
    });
  }

  void assumeFits(const Node &node, const isl::pw_aff &value, Type type, const isl::set &where) {
    reader.assume(Assumption::NoWrap, headOf(node), "this arithmetic does not overflow",
                  where.subtract(withinType(value, type)));
  }

  Model &model;
  AffineReader &reader;
};

} // namespace

void ruleOutOverflow(Model &model, AffineReader &reader) {
  reader.counters.clear();
  OverflowFinder(model, reader).visit(model.region.nodes);
}

} // namespace lw
