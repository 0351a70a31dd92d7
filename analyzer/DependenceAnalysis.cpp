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

/// isl's dataflow analysis on the references to one variable. Each reference is a statement of its
/// own there, and within an instance the reads come before the writes.
class Dataflow {
public:
  Dataflow(const Model &model, const Variable *variable)
      : model(model), reads(isl::union_map::empty(solver())), sureWrites(reads), writes(reads),
        time(reads) {
    isl::set assumed = model.assumed();
    for (int at = 0; at < int(model.references.size()); ++at) {
      const Reference &reference = model.references[at];
      if (reference.variable() != variable)
        continue;
      const Statement &statement = model.statementOf(reference);
      isl::map elements = reference.elements.intersect_params(assumed).set_domain_tuple(tag(at));
      isl::union_map &accesses = reference.writes ? writes : reads;
      accesses = accesses.unite(elements);
      if (reference.writes && reference.exact())
        sureWrites = sureWrites.unite(elements);
      std::vector<isl::pw_aff> when = originalTime(model, statement.node);
      when.push_back(constant(at));
      time = time.unite(image(statement.tuple, when).set_domain_tuple(tag(at)));
    }
  }

  /// From the sources to the next sinks, stopping at certain writes.
  isl::union_flow flow(DependenceKind kind) const {
    return isl::union_access_info(kind == DependenceKind::Flow ? reads : writes)
        .set_may_source(kind == DependenceKind::Anti ? reads : writes)
        .set_kill(sureWrites)
        .set_schedule_map(time)
        .compute_flow();
  }

  /// The part of a result of `flow` that joins the dependence's references.
  isl::map pairsOf(const isl::union_map &result, const Dependence &dependence) const {
    isl::space space = dependence.pairs.space();
    isl::union_map all = dependence.pairs.set_domain_tuple(tag(dependence.source))
                             .set_range_tuple(tag(dependence.sink));
    isl::union_map direct = result.intersect(all);
    if (direct.is_empty())
      return isl::map::empty(space);
    return direct.as_map()
        .set_domain_tuple(space.domain_tuple_id())
        .set_range_tuple(space.range_tuple_id())
        .coalesce();
  }

  bool hasInstancesOf(const isl::union_map &accesses, int reference) const {
    isl::map own = model.references[reference].elements.set_domain_tuple(tag(reference));
    return !accesses.intersect(own).is_empty();
  }

private:
  static isl::id tag(int reference) { return plainId("R" + std::to_string(reference)); }

  const Model &model;
  isl::union_map reads, sureWrites, writes, time;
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

  Dataflow dataflow(model, variable);
  isl::union_flow flow = dataflow.flow(DependenceKind::Flow);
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
    dependence.pairs = dataflow.pairsOf(flow.may_dependence(), dependence);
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
          return !model.references[reference].writes &&
                 dataflow.hasInstancesOf(flow.may_no_source(), reference);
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
  std::map<const Variable *, Dataflow> analyses;
  std::map<std::pair<const Variable *, DependenceKind>, isl::union_map> flows;
  std::vector<Dependence> result;
  for (Dependence dependence : all) {
    const Variable *variable = model.references[dependence.source].variable();
    const Dataflow &dataflow = analyses.try_emplace(variable, model, variable).first->second;
    std::pair key(variable, dependence.kind);
    if (!flows.contains(key))
      flows.emplace(key, dataflow.flow(dependence.kind).may_dependence());
    dependence.pairs = dataflow.pairsOf(flows.at(key), dependence);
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
