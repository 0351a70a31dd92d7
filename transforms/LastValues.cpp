#include "transforms/LastValues.h"
#include "transforms/NodeMaker.h"

namespace lw {
namespace {

class Keeper : public NodeMaker {
public:
  Keeper(const Model &model, const Constraints &constraints)
      : NodeMaker(model), constraints(constraints) {
    for (const LastWrite &write : constraints.lastWrites)
      addStandIn(model.references[write.reference].variable());
    for (const PrivateValue &value : constraints.privates)
      if (value.writtenAt) {
        addStandIn(value.variable);
        for (int index : value.references)
          if (const Reference &read = model.references[index]; !read.writes)
            isWritten[read.expr.get()] = inTree(*value.writtenAt, read.instances);
        // The x of `x += y` is read only where it is written.
        for (int index : value.references)
          if (model.references[index].writes)
            isWritten.erase(model.references[index].expr.get());
      }
  }

private:
  void addStandIn(const Variable *scalar) {
    if (!standIns.contains(scalar))
      standIns[scalar] = newScalar(scalar->name, scalar->type);
  }

  Nodes leave(const Node &source, Node &copy) override {
    changeAccesses(copy, [&](const Expr &original, ExprPtr same) -> ExprPtr {
      if (!standIns.contains(same->variable))
        return same;
      auto renamed = std::make_shared<Expr>(*same);
      renamed->variable = standIns.at(same->variable);
      auto test = isWritten.find(&original);
      return test == isWritten.end()
                 ? renamed
                 : operation(Op::Select, same->type, {test->second, renamed, same});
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
    const Statement &own = model.statementOf(write);
    return onlyIf(*own.node, inTree(last, own.instances),
                  {&statement(*own.node, binary(Op::Assign, clone(write.expr),
                                                access(standIns.at(write.variable()))))});
  }

  const Constraints &constraints;
  std::map<const Variable *, const Variable *> standIns;
  /// For each read that may see the value from before the region, the test that it does not.
  std::map<const Expr *, ExprPtr> isWritten;
};

} // namespace

Region keepLastValues(const Model &model, const Constraints &constraints) {
  return Keeper(model, constraints).run(model.region);
}

} // namespace lw
