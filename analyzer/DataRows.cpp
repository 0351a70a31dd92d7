#include "analyzer/DataRows.h"
#include "ir/Intervals.h"
#include "ir/Path.h"
#include "ir/Speculation.h"

#include <algorithm>

namespace lw {
namespace {

/// The first subscript of the array of arrays that subscript `position` goes into.
size_t outermostOf(const Variable &array, size_t position) {
  size_t first = 0, count = 0;
  for (auto step = array.path.begin(); count <= position; ++step)
    if (step->kind == Selector::Index) {
      first = step == array.path.begin() || step[-1].kind != Selector::Index ? count : first;
      ++count;
    }
  return first;
}

bool surelyFits(const Reference &reference, size_t position) {
  const ExprPtr &subscript = reference.expr->operands[position];
  std::optional<Interval> values = possibleValues(subscript),
                          extent = possibleValues(reference.variable()->extents[position]);
  return values && extent && values->low >= 0 && values->high < extent->low;
}

/// Whether code in front of the region can compute it as the region would.
bool isKnownAhead(const Model &model, const ExprPtr &expr) {
  return !anyNode(expr, [&](const Expr &e) {
    const Variable *read = e.variable;
    return e.op == Op::Call || hazardOf(e) == HasEffect ||
           (read && !model.usage.counters.contains(read) &&
            (model.usage.declared.contains(read) ||
             std::ranges::any_of(model.usage.assigned, [&](const Variable *target) {
               return target == read || areViews(*target, *read);
             })));
  });
}

/// The same for the tests in `root` that decide whether it evaluates `part`.
bool isReachedKnowably(const Model &model, const ExprPtr &root, const Expr &part) {
  for (const ExprPtr &operand : root->operands)
    if (anyNode(operand, [&](const Expr &e) { return &e == &part; }))
      return (!isLazy(root->op) || operand == root->operands[0] ||
              isKnownAhead(model, root->operands[0])) &&
             isReachedKnowably(model, operand, part);
  return true;
}

bool canTestAhead(const Model &model, const Reference &reference, size_t position) {
  const Node &node = *model.statementOf(reference).node;
  if (node.kind == Node::Loop || !isKnownAhead(model, reference.expr->operands[position]) ||
      !isReachedKnowably(model, node.expr, *reference.expr))
    return false;
  for (const Node *outer = node.parent; model.reach.contains(outer); outer = outer->parent)
    if (!isKnownAhead(model, outer->start) || !isKnownAhead(model, outer->expr))
      return false;
  return true;
}

} // namespace

std::optional<SubscriptParts> partsByData(const Model &model, const Reference &reference) {
  const Nodes &loops = model.statementOf(reference).loops;
  auto comesFromData = [&](const Expr &e) {
    return e.variable && (e.variable->isArray() || model.usage.assigned.contains(e.variable) ||
                          std::ranges::any_of(loops, [&](const Node *loop) {
                            return reference.openEnded && loop->variable == e.variable &&
                                   model.dataTests.contains(loop);
                          }));
  };
  SubscriptParts parts;
  std::function<void(const ExprPtr &)> add = [&](const ExprPtr &term) {
    const ExprPtr &sum = withoutExactCasts(term);
    bool isLoose = anyNode(term, comesFromData);
    if (isLoose && sum->op == Op::Add && (sum->type.kind == Type::Signed || sum->type.bits == 64)) {
      std::ranges::for_each(sum->operands, add);
      return;
    }
    ExprPtr &part = isLoose ? parts.loose : parts.steady;
    part = part ? binary(Op::Add, part, convert(term, IndexType)) : convert(term, IndexType);
  };
  add(reference.expr->operands[0]);
  return parts.steady && parts.loose ? std::optional(parts) : std::nullopt;
}

void settleDataRows(Model &model, Reference &reference) {
  const Variable &array = *reference.variable();
  // Reading any row of a declared array that the region leaves alone costs nothing.
  bool anyRowIsFine = array.kind == Variable::Array && isBounded(array, 0) &&
                      !model.usage.assigned.contains(&array);
  for (size_t at = reference.subscripts.size(); at-- > 1;) {
    const std::optional<isl::pw_aff> &subscript = reference.subscripts[at];
    size_t first = outermostOf(array, at);
    if (first == at || (subscript && !reference.openEnded) || surelyFits(reference, at))
      continue;
    const isl::pw_aff &extent = *model.shapes.at(&array).extents[at];
    if (subscript && reference.instances.is_subset(within(*subscript, constant(0), extent)))
      continue;
    if (!anyRowIsFine && canTestAhead(model, reference, at)) {
      model.rowTests.push_back({int(&reference - model.references.data()), at});
      continue;
    }
    std::fill(reference.subscripts.begin() + first, reference.subscripts.begin() + at + 1,
              std::nullopt);
    at = first + 1;
  }
}

} // namespace lw
