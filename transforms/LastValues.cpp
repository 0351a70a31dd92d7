#include "transforms/LastValues.h"
#include "ir/TreeRewriter.h"
#include "polyhedral/IslExprs.h"

namespace lw {
namespace {

class Keeper : public TreeRewriter {
public:
  Keeper(const Model &model, const Constraints &constraints)
      : model(model), constraints(constraints) {
    for (const LastWrite &write : constraints.lastWrites)
      if (const Variable *scalar = model.references[write.reference].variable();
          !standIns.contains(scalar))
        standIns[scalar] = &model.region.function->add(
            {.name = scalar->name, .type = scalar->type, .automatic = true, .implicit = true});
  }

private:
  Nodes leave(const Node &source, Node &copy) override {
    changeAccesses(copy, [&](const Expr &, ExprPtr same) -> ExprPtr {
      if (!standIns.contains(same->variable))
        return same;
      auto renamed = std::make_shared<Expr>(*same);
      renamed->variable = standIns.at(same->variable);
      return renamed;
    });
    Nodes result{&copy};
    for (const LastWrite &write : constraints.lastWrites)
      if (const Reference &reference = model.references[write.reference];
          model.statementOf(reference).node == &source)
        result.push_back(&keep(reference, write.instances));
    return result;
  }

  /// `if (this is the last instance) scalar = its stand-in;`
  Node &keep(const Reference &write, const isl::set &last) {
    const Statement &statement = model.statementOf(write);
    auto add = [&](Node::Kind kind, Nodes children, ExprPtr expr) -> Node & {
      return make({.kind = kind,
                   .span = statement.node->span,
                   .children = std::move(children),
                   .expr = std::move(expr)});
    };
    ExprPtr isLast = replaceParts(
        conditionOf(last, statement.instances.intersect(model.assumed())), [](const ExprPtr &e) {
          bool derived = e->variable && e->variable->kind == Variable::Scalar;
          return derived ? e->variable->definition : nullptr;
        });
    Node &store = add(Node::Statement, {},
                      binary(Op::Assign, clone(write.expr), access(standIns.at(write.variable()))));
    return add(Node::If, {&add(Node::Block, {&store}, nullptr), &add(Node::Block, {}, nullptr)},
               isLast);
  }

  const Model &model;
  const Constraints &constraints;
  std::map<const Variable *, const Variable *> standIns;
};

} // namespace

Region keepLastValues(const Model &model, const Constraints &constraints) {
  return Keeper(model, constraints).run(model.region);
}

} // namespace lw
