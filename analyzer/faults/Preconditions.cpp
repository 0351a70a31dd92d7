#include "analyzer/faults/Preconditions.h"
#include "analyzer/AffineReader.h"

#include <algorithm>

namespace lw {
namespace {

/// Whether the test is only about sizes of the model that nothing but `test` itself changes.
bool isAboutSteadySizes(const Model &model, const ExprPtr &condition, const Node *test) {
  const Function &function = *model.region.function;
  bool steady = !anyNode(condition, [&](const Expr &e) {
    return e.variable && e.variable->kind != Variable::Constant &&
           (!model.sizes.contains(e.variable) ||
            std::ranges::any_of(function.gaps, [&](const Gap &gap) {
              return gap.object == e.variable && test && gap.where.begin > test->span.begin;
            }));
  });
  walk({function.body}, [&](const Node &node) {
    const Variable *target = variableSetBy(node);
    steady &= !test || !target || !mentions(condition, target) || node.span.begin < test->span.end;
  });
  return steady;
}

/// The sizes that are possible after the If: n <= 8 after `if (n > 8) return;` or
/// `if (n > 8) n = 8;`.
isl::set sizesAfter(const Model &model, const Node &test, AffineReader &reader) {
  const Nodes &branch = test.children[0]->children;
  if (branch.empty() || branch.back()->kind != Node::Statement ||
      !test.children[1]->children.empty() || !isAboutSteadySizes(model, test.expr, &test))
    return everything();
  const Node &last = *branch.back();
  isl::set untouched = reader.truth(test.expr, everything()).mayFail;
  if (std::ranges::any_of(model.region.function->gaps, [&](const Gap &gap) {
        return gap.kind >= Gap::Jumps && last.span.contains(gap.where);
      }))
    return untouched;
  if (branch.size() > 1 || !last.expr || !isAboutSteadySizes(model, last.expr, &test) ||
      mentions(last.expr->operands[1], last.expr->operands[0]->variable))
    return everything();
  return untouched.unite(
      reader.truth(binary(Op::Eq, last.expr->operands[0], last.expr->operands[1]), everything())
          .mayHold);
}

} // namespace

void addPreconditions(Model &model, const Node &first) {
  AffineReader reader(model, false);
  isl::set known = everything();
  for (const Node *inner = &first; inner; inner = inner->parent) {
    for (const ExprPtr &condition :
         inner->directive ? inner->directive->severalIf : std::vector<ExprPtr>())
      if (isAboutSteadySizes(model, condition, nullptr))
        known = known.intersect(reader.truth(condition, everything()).mayHold);
    for (const Node *earlier : inner->parent ? inner->parent->children : Nodes()) {
      if (earlier == inner)
        break;
      if (earlier->kind == Node::If)
        known = known.intersect(sizesAfter(model, *earlier, reader));
    }
  }
  model.context = model.context.intersect(known).coalesce();
}

} // namespace lw
