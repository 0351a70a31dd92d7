#include "transforms/FiniteFactors.h"
#include "ir/MathFunctions.h"
#include "ir/TreeRewriter.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// Whether some loop only makes the reference again, and bounds no other.
bool isRepeated(const Model &model, const Reference &reference) {
  const Nodes &loops = model.statementOf(reference).loops;
  return reference.exact() && std::ranges::any_of(loops, [&](const Node *loop) {
           return !mentions(reference.expr, loop->variable) &&
                  std::ranges::none_of(loops, [&](const Node *other) {
                    return other != loop && (mentions(other->start, loop->variable) ||
                                             mentions(other->expr, loop->variable));
                  });
         });
}

/// The array or scalar that the factor is read from, if that is worth testing ahead; else null.
const Variable *sourceOf(const Model &model, const ExprPtr &factor) {
  if (factor->op == Op::Negate)
    return sourceOf(model, factor->operands[0]);
  const Variable *read = factor->variable;
  bool suits = read && read->kind != Variable::Constant && !model.usage.assigned.contains(read) &&
               std::ranges::all_of(model.references, [&](const Reference &each) {
                 return each.variable() != read || isRepeated(model, each);
               });
  return suits ? read : nullptr;
}

/// The call that mends one part of a product, if the node is the test for that; else null.
const Expr *mendIn(const Node &node) {
  if (node.kind != Node::If || node.children[0]->children.empty())
    return nullptr;
  const Node &first = *node.children[0]->children.front();
  const Expr *value =
      first.kind == Node::Statement && first.expr ? first.expr->operands[1].get() : nullptr;
  return value && value->op == Op::Call && functionOf(*value).isOfCompiler ? value : nullptr;
}

class MendRemover : public TreeRewriter {
public:
  explicit MendRemover(const Model &model) {
    Substitution declared;
    walk(model.region.nodes, [&](const Node &node) {
      if (node.kind == Node::Statement && node.variable && node.expr)
        declared[node.variable] = node.expr->operands[1];
      const Expr *mend = mendIn(node);
      if (!mend)
        return;
      Substitution own;
      VariableSet sources;
      for (const ExprPtr &factor : mend->operands) {
        ExprPtr value =
            declared.contains(factor->variable) ? declared.at(factor->variable) : nullptr;
        const Variable *source = value ? sourceOf(model, value) : nullptr;
        if (source)
          sources.insert(source);
        else if (!value || value->op != Op::Real || !std::isfinite(value->real))
          return;
        own[factor->variable] = value;
      }
      mends.insert(&node);
      factors.merge(own);
      finite.merge(sources);
    });
  }

  std::set<const Node *> mends;
  VariableSet finite;

private:
  Nodes leave(const Node &source, Node &copy) override {
    if (mends.contains(&source) ||
        (source.kind == Node::Statement && factors.contains(source.variable)))
      return {};
    copy.expr = replaceParts(copy.expr, [&](const ExprPtr &e) {
      return factors.contains(e->variable) ? clone(factors.at(e->variable)) : nullptr;
    });
    return {&copy};
  }

  Substitution factors;
};

} // namespace

std::optional<Region> withFiniteFactors(const Model &model) {
  MendRemover remover(model);
  if (remover.mends.empty() || !model.views.empty())
    return std::nullopt;
  model.region.resolution->finite.merge(remover.finite);
  return remover.run(model.region);
}

} // namespace lw
