#include "polyhedral/Legality.h"
#include "polyhedral/NodeSafety.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

class OrderCheck {
public:
  OrderCheck(const Model &model, const Plan &plan, const PlanNode &piece)
      : model(model), plan(plan), piece(piece), runners(model.statements.size()) {
    walk(piece, [&](const PlanNode &node) {
      hasPacking |= node.tiling() || node.packed();
      combines |= node.role() == PlanNode::Combining;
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

  /// If set, `check` adds all offending pairs here, and reports none.
  std::optional<isl::map> offenders;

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
    Verdict key(dependence.pairs, source.unit, sink.unit, anyOrder);
    if (!byReference && kept.contains(key))
      return std::nullopt;
    isl::map pairs = dependence.pairs;
    if (plan.units[source.unit].part)
      pairs = pairs.intersect_domain(instancesOf(source));
    if (plan.units[sink.unit].part)
      pairs = pairs.intersect_range(instancesOf(sink));
    auto violation = [&](Violation::Kind kind, const isl::map &offending,
                         const PlanNode *loop) -> std::optional<Violation> {
      if (offenders) {
        offenders = offenders->unite(offending);
        return std::nullopt;
      }
      Violation result{kind, dependence};
      result.dependence->pairs = offending;
      if (loop) {
        result.loop = *loop;
        result.loop->children.clear();
      }
      return result;
    };
    for (const PlanNode *node = &piece; !remembered::isEmpty(pairs);) {
      // Until the partial results are combined, the element is out of date for everyone else.
      for (const Accumulation &accumulation : node->isLoop()
                                                  ? std::span(node->header().accumulations)
                                                  : std::span<const Accumulation>()) {
        auto ends = std::ranges::count(accumulation.references, dependence.source) +
                    std::ranges::count(accumulation.references, dependence.sink);
        if (ends > 0)
          return ends == 2 ? std::nullopt : violation(Violation::Unordered, pairs, node);
      }
      if (node->isLoop()) {
        const Comparison &order = compare(*node, source, sink);
        bool isOrdered = node->role() == PlanNode::Sequential;
        std::optional<Violation> found;
        if (!anyOrder && !remembered::isDisjoint(pairs, order.after))
          found = violation(isOrdered ? Violation::Reversed : Violation::Unordered,
                            remembered::intersection(pairs, order.after), node);
        if (!found && !isOrdered && !remembered::isSubset(pairs, order.same))
          found = violation(Violation::Unordered, pairs.subtract(order.same), node);
        if (found)
          return found;
        pairs = remembered::intersection(pairs, order.same);
      } else if (dependence.kind == DependenceKind::Flow && packs(*node, dependence.sink)) {
        return violation(Violation::StaleCopy, pairs, nullptr);
      }
      // One instance of a unit keeps its inner order.
      if (node->is<PlanNode::Leaf>())
        break;
      auto childWith = [&](End end) {
        return std::ranges::find_if(node->children,
                                    [&](auto &c) { return contents.at(&c).contains(end.unit); });
      };
      auto first = childWith(source), second = childWith(sink);
      if (first > second && !anyOrder && !remembered::isEmpty(pairs))
        return violation(Violation::Reversed, pairs, nullptr);
      if (first != second)
        break;
      node = &*first;
    }
    if (!byReference)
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
    Comparison comparison{coincides(first, second), follows(first, second)};
    return comparisons.emplace(std::tuple(&loop, source, sink), comparison).first->second;
  }

  /// Whether the node copies what the reference reads before its contents run.
  bool packs(const PlanNode &node, int reference) const {
    if (node.is<PlanNode::Pack>())
      return node.packed() == model.references[reference].variable();
    if (!node.is<PlanNode::PackRows>() && !node.is<PlanNode::PackColumns>())
      return false;
    bool found = false;
    const RegisterTiling &tiling = *node.tiling();
    for (auto &operand : (node.is<PlanNode::PackRows>() ? tiling.rows : tiling.columns).operands)
      walk(operand, [&](const ExprPtr &e) { found |= e == model.references[reference].expr; });
    return found;
  }

  const Model &model;
  const Plan &plan;
  const PlanNode &piece;
  /// For each statement, the piece's units that run it.
  std::vector<std::vector<int>> runners;
  bool hasPacking = false, combines = false;
  /// The pairs that are known to keep their order between two units, and the `anyOrder` for that.
  using Verdict = std::tuple<Identity<isl::map>, int, int, bool>;
  std::set<Verdict> kept;
  std::map<const PlanNode *, std::set<int>> contents;
  std::map<std::tuple<const PlanNode *, End, End>, Comparison> comparisons;
};

using TimeVerdicts = std::map<std::pair<Identity<isl::map>, Identity<isl::set>>, bool>;

/// Each instance then has a time of its own, and loops generated from the plan run it once.
bool givesDistinctTimes(const Unit &unit, int index, const PlanPath &path, TimeVerdicts &known) {
  std::vector<isl::pw_aff> time;
  for (const PlanNode *node : path)
    if (node->isLoop())
      time.push_back(node->header().values.at(index));
  isl::multi_id instance = tuple("instance", countersOf(unit.loops));
  isl::map times = image(instance, time);
  return recall(known, {times, unit.instances}, [&] {
    return times.intersect_domain(unit.instances.unbind_params(instance)).is_injective();
  });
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
                        const Dependence &dependence) {
  const Reduction *reduction = reorderable(constraints, dependence);
  OrderCheck order(model, plan, plan.root);
  order.offenders = isl::map::empty(dependence.pairs.space());
  if (!reduction || !reduction->combinable)
    order.check(dependence, reduction != nullptr);
  return *order.offenders;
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

std::variant<LegalPlan, Violation> checkLegality(const Model &model, const Constraints &constraints,
                                                 Plan plan) {
  LegalPlan result;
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
  TimeVerdicts known;
  for (int unit = 0; unit < int(paths.size()); ++unit) {
    invariant(checked.units[unit].part || runsOnce(model, checked, paths, unit),
              "a plan does not run each instance once");
    invariant(paths[unit].empty() ||
                  givesDistinctTimes(checked.units[unit], unit, paths[unit], known),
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
