// loopwright-out-of-bounds: a loop takes a subscript outside its array, whatever the sizes are.
#include "analyzer/faults/Overruns.h"
#include "tools/checks/Check.h"
#include "transforms/Explain.h"

#include <algorithm>

namespace lw::checks {
namespace {

Warning warningFor(const Overrun &overrun) {
  const Access &access = *overrun.access;
  const Witness &witness = overrun.witness;
  size_t rank = access.expr->operands.size();
  std::string which =
      rank == 1 ? "the subscript" : "subscript " + std::to_string(overrun.dimension + 1);
  return {
      {access.expr->span,
       which + " of " + access.expr->text + " goes " +
           (witness.element[0] < 0
                ? "below 0"
                : "past the end of its " + std::string(overrun.dimension ? "row" : "array")),
       {{access.expr->span, "it is " + std::to_string(witness.element[0]) + " at " +
                                iterationText(access.loops, witness.source) + sizesText(witness) +
                                ", and the extent is " + std::to_string(witness.element[1])}}}};
}

/// As in `if (DIM < 3) return;`, after which the code is for other settings.
bool mayAlwaysLeave(const Function &function, const Node &node) {
  auto varies = [](const Expr &e) {
    return e.op == Op::Unknown || (e.variable && e.variable->kind != Variable::Constant);
  };
  return node.kind == Node::If && !anyNode(node.expr, varies) &&
         std::ranges::any_of(function.gaps, [&](const Gap &gap) {
           return gap.kind >= Gap::Jumps && node.span.contains(gap.where) &&
                  !node.span.contains(gap.reach);
         });
}

/// Each outermost nest is taken with the tests around it, which may keep it from running.
void examine(Subject &subject, const Function &function, const Nodes &nodes, Warnings &warnings) {
  for (const Node *node : nodes) {
    if (mayAlwaysLeave(function, *node))
      return;
    if (!containsLoop(node) || !usesKnownExtents(function, *node))
      continue;
    if (node->kind == Node::Block)
      examine(subject, function, node->children, warnings);
    else
      subject.attempt(function, [&] {
        Sketch sketch(function, {node});
        for (const Overrun &overrun : findOverruns(sketch))
          warnings.push_back(warningFor(overrun));
      });
  }
}

} // namespace

Warnings outOfBounds(Subject &subject) {
  Warnings warnings;
  for (const Function &function : subject.lenient().functions)
    examine(subject, function, function.body->children, warnings);
  return warnings;
}

} // namespace lw::checks
