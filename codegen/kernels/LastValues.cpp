#include "codegen/kernels/LastValues.h"
#include "codegen/IslExprs.h"

namespace lw {
namespace {

class Keeper {
public:
  Keeper(const Model &model, const Constraints &constraints, std::deque<Node> &storage)
      : model(model), constraints(constraints), storage(storage) {
    for (const LastWrite &write : constraints.lastWrites)
      if (const Variable *scalar = model.references[write.reference].variable();
          !standIns.contains(scalar))
        standIns[scalar] = &model.region.function->add(
            {.name = scalar->name, .type = scalar->type, .automatic = true, .implicit = true});
  }

  Nodes copy(const Nodes &nodes, const Node *parent) {
    Nodes result;
    for (const Node *node : nodes) {
      Node &own = storage.emplace_back(*node);
      own.parent = parent;
      own.expr = renamed(own.expr);
      own.start = renamed(own.start);
      own.children = copy(node->children, &own);
      result.push_back(&own);
      for (const LastWrite &write : constraints.lastWrites)
        if (const Reference &reference = model.references[write.reference];
            model.statementOf(reference).node == node)
          result.push_back(keep(reference, write.instances, parent));
    }
    return result;
  }

private:
  ExprPtr renamed(const ExprPtr &expr) {
    return rewrite(expr, [&](const ExprPtr &e) -> ExprPtr {
      if (e->op != Op::Access)
        return nullptr;
      // The two uses of x in `x += y` stay one node.
      if (ExprPtr known = done[e.get()])
        return known;
      auto result = std::make_shared<Expr>(*e);
      for (ExprPtr &subscript : result->operands)
        subscript = renamed(subscript);
      if (standIns.contains(e->variable))
        result->variable = standIns.at(e->variable);
      return done[e.get()] = result;
    });
  }

  const Node *keep(const Reference &write, const isl::set &last, const Node *parent) {
    const Statement &statement = model.statementOf(write);
    auto add = [&](Node::Kind kind, Node *under, ExprPtr expr) {
      Node &node =
          storage.emplace_back(Node{.kind = kind, .span = statement.node->span, .parent = under});
      node.expr = std::move(expr);
      if (under)
        under->children.push_back(&node);
      return &node;
    };
    ExprPtr isLast = rewrite(conditionOf(last, statement.instances.intersect(model.assumed())),
                             [](const ExprPtr &e) {
                               bool derived = e->variable && e->variable->kind == Variable::Scalar;
                               return derived ? e->variable->definition : nullptr;
                             });
    Node *test = add(Node::If, nullptr, isLast);
    test->parent = parent;
    add(Node::Statement, add(Node::Block, test, nullptr),
        binary(Op::Assign, clone(write.expr), access(standIns.at(write.variable()))));
    add(Node::Block, test, nullptr);
    return test;
  }

  const Model &model;
  const Constraints &constraints;
  std::deque<Node> &storage;
  std::map<const Variable *, const Variable *> standIns;
  std::map<const Expr *, ExprPtr> done;
};

} // namespace

Region keepLastValues(const Model &model, const Constraints &constraints,
                      std::deque<Node> &storage) {
  const Region &region = model.region;
  return {region.function,
          Keeper(model, constraints, storage).copy(region.nodes, region.nodes.front()->parent),
          region.resolution};
}

} // namespace lw
