#include "transforms/NodeMaker.h"
#include "ir/Path.h"
#include "polyhedral/IslExprs.h"

namespace lw {

const Variable *NodeMaker::newScalar(const std::string &name, Type type) const {
  return &model.region.function->add(
      {.name = name, .type = type, .automatic = true, .implicit = true});
}

const Variable *NodeMaker::newArray(const std::string &name, Type type,
                                    const ExprPtr &extent) const {
  const Function &function = *model.region.function;
  const Variable &root = function.add({.name = name,
                                       .type = IndexType,
                                       .kind = Variable::Object,
                                       .automatic = true,
                                       .implicit = true});
  return variableAt(
      function, &root,
      Path{{.kind = Selector::Index, .value = extent, .bytes = type.bytes(), .number = type}});
}

Node &NodeMaker::statement(const Node &place, ExprPtr assignment, const Variable *declared) {
  return make({.kind = Node::Statement,
               .span = place.span,
               .expr = std::move(assignment),
               .variable = declared});
}

Node &NodeMaker::onlyIf(const Node &place, ExprPtr test, Nodes body) {
  return make({.kind = Node::If,
               .span = place.span,
               .children = {&make({.span = place.span, .children = std::move(body)}),
                            &make({.span = place.span})},
               .expr = std::move(test)});
}

Node &NodeMaker::countUp(const Node &place, const Variable *counter, ExprPtr first, ExprPtr last,
                         Nodes body) {
  return make({.kind = Node::Loop,
               .span = place.span,
               .children = std::move(body),
               .expr = binary(Op::Le, access(counter), std::move(last)),
               .variable = counter,
               .start = std::move(first),
               .declaresCounter = true});
}

ExprPtr NodeMaker::inTree(const isl::pw_aff &value, const isl::set &known) const {
  return withSizesSpelledOut(exprOf(value, known.intersect(model.assumed())));
}

ExprPtr NodeMaker::inTree(const isl::set &set, const isl::set &known) const {
  return withSizesSpelledOut(conditionOf(set, known.intersect(model.assumed())));
}

} // namespace lw
