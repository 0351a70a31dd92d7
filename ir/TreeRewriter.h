// The base of every pass that makes a changed copy of a region's tree.
#pragma once

#include "ir/Tree.h"

namespace lw {

/// Copies a region node by node. A pass overrides the hooks that it needs, and never changes the
/// region that it is given.
class TreeRewriter {
public:
  virtual ~TreeRewriter() = default;

  /// The result owns its nodes, and keeps those of `region` alive.
  Region run(const Region &region);

protected:
  /// May change the copy before the nodes inside it are copied. Its parent is a copy already.
  virtual void enter(const Node & /*source*/, Node & /*copy*/) {}
  /// What takes the node's place, once the nodes inside it are copied: any number of nodes.
  virtual Nodes leave(const Node & /*source*/, Node &copy) { return {&copy}; }

  /// A new node of the result, which becomes the parent of its children.
  Node &make(Node node);
  /// A node of the result, which the pass may still change.
  static Node &edit(const Node *copy) { return const_cast<Node &>(*copy); }

  /// Replaces each Access in the node's own expressions by `change` of it. That is given the
  /// original, and a copy whose subscripts are changed already. It is asked once for each Access,
  /// so the two uses of x in `x += y` stay one node.
  using AccessChange = std::function<ExprPtr(const Expr &original, ExprPtr copy)>;
  static void changeAccesses(Node &copy, const AccessChange &change);

private:
  Nodes copyOf(const Nodes &sources, const Node *parent);

  std::shared_ptr<NodeStore> store;
};

} // namespace lw
