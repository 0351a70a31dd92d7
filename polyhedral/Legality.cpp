#include "polyhedral/Legality.h"

#include <algorithm>

namespace lw {
namespace {

class OrderCheck {
public:
  OrderCheck(const Model &model, const Plan &plan, const PlanNode &piece)
      : model(model), piece(piece), unitOf(unitsOfStatements(model, plan)) {
    walk(piece, [&](const PlanNode &node) {
      hasPacking |= node.tiling != nullptr;
      std::vector<int> units = unitsOf(node);
      contents[&node] = {units.begin(), units.end()};
    });
  }

  /// Follows the pairs down the nodes that both ends share, dropping those that a loop orders.
  /// With `anyOrder`, the ends need only not run at the same time.
  std::optional<Violation> check(const Dependence &dependence, bool anyOrder = false) {
    int source = model.references[dependence.source].statement;
    int sink = model.references[dependence.sink].statement;
    if (!holds(piece, source) || !holds(piece, sink))
      return std::nullopt;
    bool packed = hasPacking && dependence.kind == DependenceKind::Flow;
    std::tuple key(dependence.pattern, unitOf[source], unitOf[sink], anyOrder);
    if (dependence.pattern >= 0 && !packed && kept.contains(key))
      return std::nullopt;
    isl::map pairs = dependence.pairs;
    auto violation = [&](Violation::Kind kind, const isl::map &offending, const PlanNode *loop) {
      Violation result{kind, dependence};
      result.dependence->pairs = offending;
      result.dependence->pattern = -1;
      if (loop) {
        result.loop = *loop;
        result.loop->children.clear();
      }
      return result;
    };
    for (const PlanNode *node = &piece; !pairs.is_empty();) {
      if (node->isLoop()) {
        const Comparison &order = compare(*node, source, sink);
        if (isl::map late = pairs.intersect(order.after); !anyOrder && !late.is_empty())
          return violation(node->role == PlanNode::Sequential ? Violation::Reversed
                                                              : Violation::Unordered,
                           late, node);
        if (node->role != PlanNode::Sequential && !pairs.is_subset(order.same))
          return violation(Violation::Unordered, pairs.subtract(order.same), node);
        pairs = pairs.intersect(order.same);
      } else if (dependence.kind == DependenceKind::Flow && packs(*node, dependence.sink)) {
        return violation(Violation::StaleCopy, pairs, nullptr);
      }
      // One instance of a unit keeps its inner order.
      if (node->kind == PlanNode::Leaf)
        break;
      auto childWith = [&](int statement) {
        return std::ranges::find_if(node->children, [&](auto &c) { return holds(c, statement); });
      };
      auto first = childWith(source), second = childWith(sink);
      if (first > second && !anyOrder && !pairs.is_empty())
        return violation(Violation::Reversed, pairs, nullptr);
      if (first != second)
        break;
      node = &*first;
    }
    kept.insert(key);
    return std::nullopt;
  }

private:
  struct Comparison {
    isl::map same, after;
  };

  const Comparison &compare(const PlanNode &loop, int source, int sink) {
    auto found = comparisons.find({&loop, source, sink});
    if (found != comparisons.end())
      return found->second;
    isl::map first = image(model.statements[source].tuple, {loop.progress(unitOf[source])});
    isl::map second = image(model.statements[sink].tuple, {loop.progress(unitOf[sink])});
    Comparison comparison{coincides(first, second), precedes(second, first).reverse()};
    return comparisons.emplace(std::tuple(&loop, source, sink), comparison).first->second;
  }

  bool holds(const PlanNode &node, int statement) const {
    return contents.at(&node).contains(unitOf[statement]);
  }

  /// Whether the node copies what the reference reads before its contents run.
  bool packs(const PlanNode &node, int reference) const {
    if (node.kind != PlanNode::PackRows && node.kind != PlanNode::PackColumns)
      return false;
    bool found = false;
    const RegisterTiling &tiling = *node.tiling;
    for (auto &operand : (node.kind == PlanNode::PackRows ? tiling.rows : tiling.columns).operands)
      walk(operand, [&](const ExprPtr &e) { found |= e == model.references[reference].expr; });
    return found;
  }

  const Model &model;
  const PlanNode &piece;
  std::vector<int> unitOf;
  bool hasPacking = false;
  /// The patterns that are known to keep their order between two units.
  std::set<std::tuple<int, int, int, bool>> kept;
  std::map<const PlanNode *, std::set<int>> contents;
  std::map<std::tuple<const PlanNode *, int, int>, Comparison> comparisons;
};

/// Each instance then has a time of its own, and loops generated from the plan run it once.
bool givesDistinctTimes(const Unit &unit, int index, const PlanPath &path) {
  std::vector<isl::pw_aff> time;
  for (const PlanNode *node : path)
    if (node->isLoop())
      time.push_back(node->values.at(index));
  isl::multi_id instance = tuple("instance", countersOf(unit.loops));
  return image(instance, time)
      .intersect_domain(unit.instances.unbind_params(instance))
      .is_injective();
}

} // namespace

std::optional<Violation> findViolation(const Model &model,
                                       const std::vector<Dependence> &dependences, const Plan &plan,
                                       const PlanNode &piece) {
  OrderCheck order(model, plan, piece);
  for (bool exact : {true, false})
    for (auto kind : {DependenceKind::Flow, DependenceKind::Anti, DependenceKind::Output})
      for (const Dependence &dependence : dependences)
        if (dependence.exact == exact && dependence.kind == kind)
          if (std::optional<Violation> violation = order.check(dependence))
            return violation;
  return std::nullopt;
}

std::variant<VerifiedPlan, Violation> verify(const Model &model, const Constraints &constraints,
                                             Plan plan) {
  VerifiedPlan result;
  result.checked = std::make_shared<const Plan>(std::move(plan));
  const Plan &checked = *result.checked;
  std::vector<Dependence> binding;
  OrderCheck order(model, checked, checked.root);
  for (const Dependence &dependence : constraints.dependences) {
    const Reduction *reduction =
        dependence.reduction < 0 ? nullptr : &constraints.reductions[dependence.reduction];
    if (!reduction || !reduction->obstacle.empty()) {
      binding.push_back(dependence);
    } else if (order.check(dependence)) {
      if (auto race = reduction->combinable ? std::nullopt : order.check(dependence, true))
        return *race;
      result.reorderedReductions.insert(dependence.reduction);
    }
  }
  if (auto violation = findViolation(model, binding, checked, checked.root))
    return *violation;
  std::vector<PlanPath> paths = pathsOf(checked);
  for (size_t unit = 0; unit < paths.size(); ++unit)
    invariant(givesDistinctTimes(checked.units[unit], int(unit), paths[unit]),
              "a plan gives two instances one time");
  for (const PrivateValue &value : constraints.privates) {
    std::optional<Placement> placement =
        place(model, checked, paths, value, constraints.canAllocate && !value.variable->root);
    if (!placement)
      return Violation{.kind = Violation::NoStorage, .value = &value};
    result.places.push_back(*placement);
  }
  return result;
}

} // namespace lw
