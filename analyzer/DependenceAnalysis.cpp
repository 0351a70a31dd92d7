#include "analyzer/DependenceAnalysis.h"

#include <algorithm>

namespace lw {
namespace {

/// The pairs of instances of two statements in which the first statement's runs earlier.
isl::map runsBefore(const Model &model, int first, int second) {
  const Statement &a = model.statements[first], &b = model.statements[second];
  size_t depth = sharedDepth(a.loops, b.loops);
  isl::map left = progressOf(a, depth), right = progressOf(b, depth);
  isl::map order = precedes(left, right);
  return first < second ? order.unite(coincides(left, right)) : order;
}

/// Finds, for each instance of a reference, the last certain write to its element before it.
/// Within an instance, references run in their order: the reads, then the write.
///
/// isl's own dataflow analysis, with reads as may-sources, keeps anti pairs that a write cuts.
class Dataflow {
public:
  explicit Dataflow(const Model &model) : model(model), assumed(model.assumed()) {}

  /// The pairs of the dependence with no certain write in between.
  isl::map direct(const Dependence &dependence) {
    const LastImages &last = lastWrite(dependence.sink);
    const isl::map &start = timeOf(dependence.source);
    // Subtracting the pairs that are cut off would be far slower where loops have strides.
    isl::map notBefore = coincides(start, last.images);
    if (!model.references[dependence.source].writes || !model.references[dependence.source].exact())
      notBefore = notBefore.unite(precedes(last.images, start).reverse());
    return dependence.pairs.intersect(notBefore)
        .unite(dependence.pairs.intersect_range(last.without))
        .coalesce();
  }

  /// Whether some instance of the reference can see a value from before the region.
  bool seesEntryValue(int reference) { return !lastWrite(reference).without.is_empty(); }

private:
  const isl::map &timeOf(int reference) {
    if (auto found = times.find(reference); found != times.end())
      return found->second;
    const Statement &statement = model.statementOf(model.references[reference]);
    std::vector<isl::pw_aff> when = originalTime(model, statement.node);
    when.push_back(constant(reference));
    return times.emplace(reference, image(statement.tuple, when)).first->second;
  }

  /// From the reference's instances to the time of that write.
  const LastImages &lastWrite(int reference) {
    if (auto found = lastWrites.find(reference); found != lastWrites.end())
      return found->second;
    const Reference &own = model.references[reference];
    isl::map earlier = isl::map::empty(timeOf(reference).space());
    for (int at = 0; at < int(model.references.size()) && own.affine(); ++at)
      if (const Reference &write = model.references[at];
          write.variable() == own.variable() && write.writes && write.exact())
        earlier = earlier.unite(coincides(own.elements, write.elements)
                                    .intersect(precedes(timeOf(at), timeOf(reference)).reverse())
                                    .apply_range(timeOf(at)));
    return lastWrites
        .emplace(reference,
                 lastImages(earlier.coalesce(), own.elements.domain().intersect_params(assumed)))
        .first->second;
  }

  const Model &model;
  isl::set assumed;
  std::map<int, isl::map> times;
  std::map<int, LastImages> lastWrites;
};

isl::map sameIterations(const Model &model, const Dependence &dependence, size_t depth) {
  return coincides(progressOf(model.statementOf(model.references[dependence.source]), depth),
                   progressOf(model.statementOf(model.references[dependence.sink]), depth));
}

/// Groups a scalar's references by the values that pass between them, and keeps the groups that
/// no value enters from outside the region.
std::vector<PrivateValue> privateValuesOf(const Model &model, const Variable *variable,
                                          const std::vector<Dependence> &all, Renaming renaming) {
  std::vector<int> references;
  for (int at = 0; at < int(model.references.size()); ++at)
    if (model.references[at].variable() == variable)
      references.push_back(at);
  const Nodes &declaredIn = model.shapes.at(variable).declaredIn;
  bool local = model.usage.declared.contains(variable);
  if (variable->isArray())
    return local ? std::vector<PrivateValue>{{variable, references, declaredIn}}
                 : std::vector<PrivateValue>();

  Dataflow dataflow(model);
  std::vector<Dependence> flows;
  std::map<int, int> group;
  for (int reference : references)
    group[reference] = renaming == Renaming::Yes ? reference : references.front();
  auto join = [&](int a, int b) {
    for (int from = group[a], to = group[b]; auto &[reference, leader] : group)
      leader = leader == from ? to : leader;
  };
  for (Dependence dependence : all) {
    if (dependence.kind != DependenceKind::Flow || !group.contains(dependence.sink))
      continue;
    dependence.pairs = dataflow.direct(dependence);
    if (dependence.pairs.is_empty())
      continue;
    join(dependence.source, dependence.sink);
    flows.push_back(dependence);
  }
  // The read and the write of `x += y` are one piece of text, and so one variable.
  for (int a : references)
    for (int b : references)
      if (model.references[a].expr == model.references[b].expr)
        join(a, b);

  std::map<int, PrivateValue> values;
  for (int reference : references) {
    const Nodes &loops = model.statementOf(model.references[reference]).loops;
    PrivateValue &value =
        values.try_emplace(group[reference], PrivateValue{variable, {}, loops}).first->second;
    value.references.push_back(reference);
    value.loops.resize(sharedDepth(value.loops, loops));
  }
  for (const Dependence &dependence : flows) {
    Nodes &loops = values.at(group[dependence.sink]).loops;
    while (!dependence.pairs.is_subset(sameIterations(model, dependence, loops.size())))
      loops.pop_back();
  }
  std::vector<PrivateValue> result;
  for (auto &[leader, value] : values)
    if (local || std::ranges::none_of(value.references, [&](int reference) {
          return !model.references[reference].writes && dataflow.seesEntryValue(reference);
        }))
      result.push_back(value);
  return result;
}

} // namespace

std::vector<Dependence> allDependences(const Model &model) {
  std::vector<Dependence> result;
  isl::set assumed = model.assumed();
  for (int first = 0; first < int(model.statements.size()); ++first)
    for (int second = 0; second < int(model.statements.size()); ++second) {
      std::optional<isl::map> order;
      for (int source : model.statements[first].references)
        for (int sink : model.statements[second].references) {
          const Reference &a = model.references[source], &b = model.references[sink];
          if (a.variable() != b.variable() || (!a.writes && !b.writes))
            continue;
          if (!order)
            order = runsBefore(model, first, second).intersect_params(assumed);
          if (order->is_empty())
            continue;
          isl::map pairs = coincides(a.elements, b.elements).intersect(*order);
          if (pairs.is_empty())
            continue;
          DependenceKind kind = !a.writes  ? DependenceKind::Anti
                                : b.writes ? DependenceKind::Output
                                           : DependenceKind::Flow;
          result.push_back({kind, source, sink, pairs.coalesce(), a.exact() && b.exact()});
        }
    }
  return result;
}

std::vector<Dependence> directDependences(const Model &model, const std::vector<Dependence> &all) {
  Dataflow dataflow(model);
  std::vector<Dependence> result;
  for (Dependence dependence : all) {
    const Variable *variable = model.references[dependence.source].variable();
    dependence.pairs = dataflow.direct(dependence);
    // A write that may or may not happen may or may not come between.
    dependence.exact &= std::ranges::none_of(model.references, [&](const Reference &other) {
      return other.variable() == variable && other.writes && !other.exact();
    });
    if (!dependence.pairs.is_empty())
      result.push_back(dependence);
  }
  return result;
}

Constraints constraintsOf(const Model &model, const std::vector<Dependence> &all,
                          Renaming renaming) {
  Constraints result;
  for (const auto &entry : model.shapes) {
    const Variable *variable = entry.first;
    bool referenced = std::ranges::count(model.references, variable, &Reference::variable) > 0;
    bool written =
        model.usage.assigned.contains(variable) || model.usage.declared.contains(variable);
    if (referenced && written && model.deadAfter(variable))
      for (PrivateValue &value : privateValuesOf(model, variable, all, renaming))
        result.privates.push_back(std::move(value));
  }
  std::map<int, const PrivateValue *> valueOf;
  for (const PrivateValue &value : result.privates)
    for (int reference : value.references)
      valueOf[reference] = &value;
  for (Dependence dependence : all) {
    const PrivateValue *value = valueOf[dependence.source];
    if (value != valueOf[dependence.sink])
      continue;
    if (value)
      dependence.pairs =
          dependence.pairs.intersect(sameIterations(model, dependence, value->loops.size()));
    if (!dependence.pairs.is_empty())
      result.dependences.push_back(dependence);
  }
  return result;
}

} // namespace lw
