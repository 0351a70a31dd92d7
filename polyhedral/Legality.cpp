#include "polyhedral/Legality.h"
#include "polyhedral/Lanes.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

class OrderCheck {
public:
  OrderCheck(const Model &model, const Plan &plan, const PlanNode &piece)
      : model(model), plan(plan), piece(piece), runners(model.statements.size()) {
    walk(piece, [&](const PlanNode &node) {
      hasPacking |= node.tiling || node.packed;
      combines |= node.role == PlanNode::Combining;
      std::vector<int> units = unitsOf(node);
      contents[&node] = {units.begin(), units.end()};
    });
    for (int unit : contents.at(&piece))
      for (int statement : plan.units[unit].statements)
        runners[statement].push_back(unit);
  }

  /// With `anyOrder`, the ends need only not run at the same time.
  std::optional<Violation> check(const Dependence &dependence, bool anyOrder = false) {
    int source = model.references[dependence.source].statement;
    int sink = model.references[dependence.sink].statement;
    for (int from : runners[source])
      for (int to : runners[sink])
        if (auto violation = check(dependence, {source, from}, {sink, to}, anyOrder))
          return violation;
    return std::nullopt;
  }

private:
  /// A statement, and one of the units that run it.
  struct End {
    int statement, unit;
    auto operator<=>(const End &) const = default;
  };

  /// Follows the pairs down the nodes that both ends share, dropping those that a loop orders.
  std::optional<Violation> check(const Dependence &dependence, End source, End sink,
                                 bool anyOrder) {
    bool byReference = combines || (hasPacking && dependence.kind == DependenceKind::Flow);
    std::tuple key(dependence.pattern, source.unit, sink.unit, anyOrder);
    if (dependence.pattern >= 0 && !byReference && kept.contains(key))
      return std::nullopt;
    isl::map pairs = dependence.pairs;
    if (plan.units[source.unit].part)
      pairs = pairs.intersect_domain(instancesOf(source));
    if (plan.units[sink.unit].part)
      pairs = pairs.intersect_range(instancesOf(sink));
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
      // Until the partial results are combined, the element is out of date for everyone else.
      for (const Accumulation &accumulation : node->accumulations) {
        auto ends = std::ranges::count(accumulation.references, dependence.source) +
                    std::ranges::count(accumulation.references, dependence.sink);
        if (ends > 0)
          return ends == 2 ? std::nullopt
                           : std::optional(violation(Violation::Unordered, pairs, node));
      }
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
      auto childWith = [&](End end) {
        return std::ranges::find_if(node->children,
                                    [&](auto &c) { return contents.at(&c).contains(end.unit); });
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

  isl::set instancesOf(End end) const {
    return plan.units[end.unit].instances.unbind_params(model.statements[end.statement].tuple);
  }

  struct Comparison {
    isl::map same, after;
  };

  const Comparison &compare(const PlanNode &loop, End source, End sink) {
    auto found = comparisons.find({&loop, source, sink});
    if (found != comparisons.end())
      return found->second;
    isl::map first = image(model.statements[source.statement].tuple, {loop.progress(source.unit)});
    isl::map second = image(model.statements[sink.statement].tuple, {loop.progress(sink.unit)});
    Comparison comparison{coincides(first, second), precedes(second, first).reverse()};
    return comparisons.emplace(std::tuple(&loop, source, sink), comparison).first->second;
  }

  /// Whether the node copies what the reference reads before its contents run.
  bool packs(const PlanNode &node, int reference) const {
    if (node.kind == PlanNode::Pack)
      return node.packed == model.references[reference].variable();
    if (node.kind != PlanNode::PackRows && node.kind != PlanNode::PackColumns)
      return false;
    bool found = false;
    const RegisterTiling &tiling = *node.tiling;
    for (auto &operand : (node.kind == PlanNode::PackRows ? tiling.rows : tiling.columns).operands)
      walk(operand, [&](const ExprPtr &e) { found |= e == model.references[reference].expr; });
    return found;
  }

  const Model &model;
  const Plan &plan;
  const PlanNode &piece;
  /// For each statement, the piece's units that run it.
  std::vector<std::vector<int>> runners;
  bool hasPacking = false, combines = false;
  /// The patterns that are known to keep their order between two units.
  std::set<std::tuple<int, int, int, bool>> kept;
  std::map<const PlanNode *, std::set<int>> contents;
  std::map<std::tuple<const PlanNode *, End, End>, Comparison> comparisons;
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

/// Whether the unit's leaf, or else those of its parts, run each of its instances once.
bool runsOnce(const Model &model, const Plan &plan, const std::vector<PlanPath> &paths, int whole) {
  auto runs = [&](int unit) {
    return !paths[unit].empty() && plan.units[unit].statements == plan.units[whole].statements;
  };
  if (runs(whole))
    return std::ranges::count_if(std::views::iota(0, int(paths.size())), runs) == 1;
  isl::set left = plan.units[whole].instances.intersect(model.assumed());
  for (int unit = 0; unit < int(paths.size()); ++unit) {
    if (!runs(unit))
      continue;
    isl::set own = plan.units[unit].instances.intersect(model.assumed());
    if (!own.is_subset(left))
      return false;
    left = left.subtract(own);
  }
  return left.is_empty();
}

/// The reduction whose instances the dependence joins, if they may run in any order.
const Reduction *reorderable(const Constraints &constraints, const Dependence &dependence) {
  if (dependence.reduction < 0 || !constraints.reductions[dependence.reduction].obstacle.empty())
    return nullptr;
  return &constraints.reductions[dependence.reduction];
}

} // namespace

isl::map offendingPairs(const Model &model, const Constraints &constraints, const Plan &plan,
                        Dependence dependence) {
  const Reduction *reduction = reorderable(constraints, dependence);
  isl::map all = dependence.pairs;
  dependence.pattern = -1;
  OrderCheck order(model, plan, plan.root);
  if (!reduction || !reduction->combinable)
    while (std::optional<Violation> violation = order.check(dependence, reduction != nullptr))
      dependence.pairs = dependence.pairs.subtract(violation->dependence->pairs);
  return all.subtract(dependence.pairs);
}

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
  if (std::optional<Note> why = findUnsafeNode(model, constraints, checked))
    return Violation{.kind = Violation::Unsafe, .why = *why};
  std::vector<Dependence> binding;
  OrderCheck order(model, checked, checked.root);
  for (const Dependence &dependence : constraints.dependences) {
    const Reduction *reduction = reorderable(constraints, dependence);
    if (!reduction) {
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
  for (int unit = 0; unit < int(paths.size()); ++unit) {
    invariant(checked.units[unit].part || runsOnce(model, checked, paths, unit),
              "a plan does not run each instance once");
    invariant(paths[unit].empty() || givesDistinctTimes(checked.units[unit], unit, paths[unit]),
              "a plan gives two instances one time");
  }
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
