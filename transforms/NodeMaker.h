// The base of the passes that add statements, loops and variables to a region.
#pragma once

#include "ir/TreeRewriter.h"
#include "polyhedral/Model.h"

namespace lw {

class NodeMaker : public TreeRewriter {
protected:
  explicit NodeMaker(const Model &model) : model(model) {}

  const Variable *newScalar(const std::string &name, Type type) const;
  /// Its `root` is what a statement declares.
  const Variable *newArray(const std::string &name, Type type, const ExprPtr &extent) const;

  // New nodes have the span of `place`.
  Node &statement(const Node &place, ExprPtr assignment, const Variable *declared = nullptr);
  Node &onlyIf(const Node &place, ExprPtr test, Nodes body);
  /// From `first` up to `last`, which are indices.
  Node &countUp(const Node &place, const Variable *counter, ExprPtr first, ExprPtr last,
                Nodes body);

  /// As expressions that can stand in the tree, and are right where `known` and the assumptions
  /// hold.
  ExprPtr inTree(const isl::pw_aff &value, const isl::set &known) const;
  ExprPtr inTree(const isl::set &set, const isl::set &known) const;

  const Model &model;
};

} // namespace lw
