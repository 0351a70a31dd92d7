#include "ir/TreeRewriter.h"

namespace lw {

Region TreeRewriter::run(const Region &region) {
  store = std::make_shared<NodeStore>(NodeStore{.earlier = region.store});
  return {region.function, copyOf(region.nodes, region.nodes.front()->parent), region.resolution,
          store};
}

Nodes TreeRewriter::copyOf(const Nodes &sources, const Node *parent) {
  Nodes result;
  for (const Node *source : sources) {
    Node &copy = store->nodes.emplace_back(*source);
    copy.parent = parent;
    enter(*source, copy);
    for (Nodes *part : {&copy.setup, &copy.children, &copy.finish})
      *part = copyOf(*part, &copy);
    for (const Node *node : leave(*source, copy)) {
      edit(node).parent = parent;
      result.push_back(node);
    }
  }
  return result;
}

Node &TreeRewriter::make(Node node) {
  Node &made = store->nodes.emplace_back(std::move(node));
  for (const Node *child : made.children)
    edit(child).parent = &made;
  return made;
}

void TreeRewriter::changeAccesses(Node &copy, const AccessChange &change) {
  std::map<ExprPtr, ExprPtr> done;
  std::function<ExprPtr(const ExprPtr &)> changeAccess = [&](const ExprPtr &e) -> ExprPtr {
    if (e->op != Op::Access)
      return nullptr;
    if (!done.contains(e)) {
      std::vector<ExprPtr> subscripts;
      for (const ExprPtr &subscript : e->operands)
        subscripts.push_back(replaceParts(subscript, changeAccess));
      done[e] = change(*e, withOperands(*e, subscripts));
    }
    return done.at(e);
  };
  copy.start = replaceParts(copy.start, changeAccess);
  copy.expr = replaceParts(copy.expr, changeAccess);
}

} // namespace lw
