#include "transforms/InPlace.h"
#include "ir/TreeRewriter.h"

#include <algorithm>

namespace lw {
namespace {

/// Whether the element that `home` names can hold the value for the whole of each of its lives:
/// each life ends in a store to it, and nothing else looks at it meanwhile.
bool canHold(const Model &model, const PrivateValue &value, const Reference &home) {
  const Variable *array = home.variable();
  auto isStore = [&](const Reference &write) {
    const Statement &statement = model.statementOf(write);
    return write.writes && write.exact() && statement.loops == value.loops &&
           statement.node->expr->operands[0] == write.expr;
  };
  if (!array->isArray() || model.usage.declared.contains(array->object()) ||
      array->type != value.variable->type || !isStore(home) ||
      std::ranges::any_of(home.subscripts, [](auto &subscript) { return !subscript->isa_aff(); }))
    return false;
  auto livesOf = [&](const Reference &use) {
    const Nodes &loops = model.statementOf(use).loops;
    return without(use.instances, countersOf({loops.begin() + value.loops.size(), loops.end()}));
  };
  int first = model.references[value.references.front()].statement,
      last = model.references[value.references.back()].statement;
  isl::set stored = nothing();
  for (const Reference &other : model.references) {
    // The statement that starts the life may read the element's old value.
    if (other.variable() != array || other.statement < first || other.statement > last ||
        (other.statement == first && model.statements[first].loops == value.loops && !other.writes))
      continue;
    isl::set meets = other.instances.intersect(model.assumed());
    for (size_t at = 0; at < home.subscripts.size(); ++at)
      if (other.subscripts[at])
        meets = meets.intersect(other.subscripts[at]->eq_set(*home.subscripts[at]));
    if (meets.is_empty())
      continue;
    if (!isStore(other) || !other.instances.intersect(model.assumed()).is_subset(meets))
      return false;
    bool copies = model.statementOf(other).node->expr->operands[1]->variable == value.variable;
    for (int index : value.references)
      if (const Reference &use = model.references[index];
          (use.writes ? use.statement >= other.statement
                      : use.statement > other.statement && !copies) &&
          !livesOf(use).is_disjoint(meets))
        return false;
    stored = stored.unite(meets);
  }
  return std::ranges::all_of(value.references, [&](int index) {
    return livesOf(model.references[index]).intersect(model.assumed()).is_subset(stored);
  });
}

const Reference *findHome(const Model &model, const PrivateValue &value) {
  std::set<int> users;
  size_t deepest = 0;
  for (int index : value.references) {
    users.insert(model.references[index].statement);
    deepest = std::max(deepest, model.statementOf(model.references[index]).loops.size());
  }
  // Under a test on data there is no register tile to gain, and a register to lose.
  bool isConditional = std::ranges::any_of(value.references, [&](int index) {
    const Node *node = model.statementOf(model.references[index]).node;
    return std::ranges::any_of(model.dataTests, [&](auto *test) { return encloses(test, node); });
  });
  // Nor is there across a few channels.
  constexpr int64_t FewIterations = 4;
  const LoopDomain &innermost = model.loops.at(value.loops.back());
  auto [lowest, highest] =
      constantBounds(named(value.loops.back()->variable), innermost.iterations);
  bool isShort = lowest && highest && *highest - *lowest < FewIterations;
  if (value.variable->isArray() || isConditional || isShort || deepest < 3 ||
      deepest == value.loops.size())
    return nullptr;
  auto found = std::ranges::find_if(model.references, [&](const Reference &store) {
    return store.writes && users.contains(store.statement) && canHold(model, value, store);
  });
  return found == model.references.end() ? nullptr : &*found;
}

class Mover : public TreeRewriter {
public:
  /// For each access to a scalar, the element that takes its place.
  std::map<const Expr *, ExprPtr> homes;

private:
  Nodes leave(const Node &source, Node &copy) override {
    auto moves = [&](const Expr &e) { return homes.contains(&e); };
    if (!anyNode(source.expr, moves) && !anyNode(source.start, moves))
      return {&copy};
    changeAccesses(copy, [&](const Expr &original, ExprPtr same) {
      return moves(original) ? homes.at(&original) : std::move(same);
    });
    if (copy.kind != Node::Statement)
      return {&copy};
    if (moves(*source.expr->operands[0]))
      copy.variable = nullptr;
    // The store that ended the scalar's life may now copy the element to itself.
    return sameExpr(*copy.expr->operands[0], *copy.expr->operands[1]) ? Nodes() : Nodes{&copy};
  }
};

} // namespace

std::optional<Region> accumulateInPlace(const Model &model, const Constraints &constraints) {
  Mover mover;
  // Each value was checked against the array's accesses as they are, not against the others'.
  std::vector<std::pair<const Variable *, const Node *>> taken;
  for (const PrivateValue &value : constraints.privates) {
    const Reference *home =
        model.views.empty() && !value.loops.empty() ? findHome(model, value) : nullptr;
    if (!home || std::ranges::any_of(taken, [&](auto &other) {
          return other.first == home->variable() && (encloses(other.second, value.loops.back()) ||
                                                     encloses(value.loops.back(), other.second));
        }))
      continue;
    taken.emplace_back(home->variable(), value.loops.back());
    for (int index : value.references)
      mover.homes.try_emplace(model.references[index].expr.get(), clone(home->expr));
  }
  if (mover.homes.empty())
    return std::nullopt;
  return mover.run(model.region);
}

} // namespace lw
