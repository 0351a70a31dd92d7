#include "analyzer/DependenceAnalysis.h"
#include "analyzer/Aliasing.h"
#include "analyzer/Dataflow.h"
#include "polyhedral/Solver.h"

#include <algorithm>
#include <bitset>

namespace lw {
namespace {

/// Of recording one dependence, and of all that later passes over it.
constexpr Operations CostOfDependence = 4;

/// The pairs of instances of two statements in which the first statement's runs earlier.
isl::map runsBefore(const Model &model, int first, int second) {
  const Statement &a = model.statements[first], &b = model.statements[second];
  size_t depth = sharedDepth(a.loops, b.loops);
  isl::map left = progressOf(a, depth), right = progressOf(b, depth);
  isl::map order = precedes(left, right);
  return first < second ? order.unite(coincides(left, right)) : order;
}

bool sharesBytes(const Model &model, const Variable *a, const Variable *b) {
  return std::ranges::any_of(model.views, [&](const Overlap &pair) {
    return (pair.written == a && pair.other == b) || (pair.written == b && pair.other == a);
  });
}

/// Many references differ only in their arrays, or in subscripts that are constants. Once those
/// are left out, few different relations remain, and each is worked out once.
class DependenceFinder {
public:
  explicit DependenceFinder(const Model &model) : model(model), assumed(model.assumed()) {
    std::map<Nodes, int> numbers;
    for (const Statement &statement : model.statements)
      bodies.push_back(numbers.try_emplace(statement.loops, numbers.size()).first->second);
    for (const Reference &reference : model.references)
      exact.push_back(reference.exact());
    moving.resize(model.references.size());
  }

  /// One of the two writes, and they are to one variable or to views of one piece of memory.
  std::optional<Dependence> between(int source, int sink) {
    const Reference &a = model.references[source], &b = model.references[sink];
    DependenceKind kind = kindOf(a.writes, b.writes);
    if (a.variable() != b.variable())
      return betweenViews(kind, source, sink);
    Subscripts fixed;
    for (size_t at = 0; at < std::min(fixed.size(), a.constants.size()); ++at)
      fixed[at] = a.constants[at] && b.constants[at];
    const isl::map &from = elementsOf(source, fixed), &to = elementsOf(sink, fixed);
    const isl::map &order = orderOf(a, b);
    const std::optional<isl::map> &pairs =
        recall(relations, {from.get(), to.get(), order.get()}, [&]() -> std::optional<isl::map> {
          isl::map found = from.apply_range(to.reverse()).intersect(order);
          if (found.is_empty())
            return std::nullopt;
          return remembered::shared(found.coalesce());
        });
    if (!pairs)
      return std::nullopt;
    return Dependence{kind, source, sink, *pairs, exact[source] && exact[sink]};
  }

private:
  using Subscripts = std::bitset<32>;

  /// The reference's elements, with any value for the `fixed` subscripts.
  const isl::map &elementsOf(int index, Subscripts fixed) {
    return recall(moving[index], fixed.to_ulong(), [&] {
      const Reference &reference = model.references[index];
      isl::map elements = reference.pattern;
      int count = int(reference.constants.size()), first = int(elements.range_tuple_dim()) - count;
      for (int at = 0; at < count; ++at)
        if (std::optional<int64_t> value = reference.constants[at];
            value && (at >= int(fixed.size()) || !fixed[at]))
          elements = recall(withConstants, {elements, first + at, *value},
                            [&] { return withValue(elements, first + at, *value); });
      return elements;
    });
  }

  const isl::map &orderOf(const Reference &a, const Reference &b) {
    return recall(
        orders, {bodies[a.statement], bodies[b.statement], a.statement < b.statement}, [&] {
          isl::map order = remembered::shared(runsBefore(model, a.statement, b.statement));
          return recall(ordersAtSizes, order, [&] { return order.intersect_params(assumed); });
        });
  }

  std::optional<Dependence> betweenViews(DependenceKind kind, int source, int sink) {
    const Reference &a = model.references[source], &b = model.references[sink];
    // Each iteration has its own of what it declares.
    isl::map order =
        orderOf(a, b).intersect(sameIterations(model.statementOf(a), model.statementOf(b),
                                               model.shapes.at(a.variable()).declaredIn.size()));
    std::optional<isl::map> shared = sharedBytes(model, a, b);
    isl::map pairs =
        shared
            ? shared->intersect(order)
            : order.intersect_domain(a.elements().domain()).intersect_range(b.elements().domain());
    if (pairs.is_empty())
      return std::nullopt;
    return Dependence{kind, source, sink, pairs.coalesce(), shared && a.exact() && b.exact()};
  }

  const Model &model;
  isl::set assumed;
  /// By statement: a number for the loops around it.
  std::vector<int> bodies;
  /// By reference.
  std::vector<bool> exact;
  std::vector<std::map<unsigned long, isl::map>> moving;
  std::map<std::tuple<Identity<isl::map>, int, int64_t>, isl::map> withConstants;
  std::map<std::tuple<int, int, bool>, isl::map> orders;
  std::map<Identity<isl::map>, isl::map> ordersAtSizes;
  /// By objects that the members above keep alive. Absent where there are no pairs.
  std::map<std::array<const isl_map *, 3>, std::optional<isl::map>> relations;
};

/// The references that may touch the same memory as those to one variable.
struct Partners {
  std::vector<int> all, writes;
};

std::map<const Variable *, Partners> partnersByVariable(const Model &model) {
  std::map<const Variable *, Partners> partners;
  for (int at = 0; at < int(model.references.size()); ++at) {
    const Reference &reference = model.references[at];
    VariableSet seenBy{reference.variable()};
    for (auto [written, other] : model.views)
      if (written == reference.variable() || other == reference.variable())
        seenBy.insert({written, other});
    for (const Variable *variable : seenBy) {
      partners[variable].all.push_back(at);
      if (reference.writes)
        partners[variable].writes.push_back(at);
    }
  }
  return partners;
}

} // namespace

std::vector<Dependence> allDependences(const Model &model) {
  std::vector<Dependence> result;
  DependenceFinder finder(model);
  std::map<const Variable *, Partners> partners = partnersByVariable(model);
  for (const Statement &statement : model.statements) {
    // The sink's statement, the source and the sink.
    std::vector<std::array<int, 3>> candidates;
    for (int source : statement.references) {
      const Reference &from = model.references[source];
      const Partners &others = partners.at(from.variable());
      for (int sink : from.writes ? others.all : others.writes)
        if (const Reference &to = model.references[sink];
            from.variable() != to.variable() || !differInConstant(from, to))
          candidates.push_back({to.statement, source, sink});
    }
    spend(CostOfDependence * candidates.size());
    std::ranges::sort(candidates);
    for (auto [second, source, sink] : candidates)
      if (std::optional<Dependence> dependence = finder.between(source, sink))
        result.push_back(*dependence);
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
      return other.writes &&
             (other.variable() == variable ? !other.exact()
                                           : sharesBytes(model, other.variable(), variable));
    });
    if (!dependence.pairs.is_empty())
      result.push_back(dependence);
  }
  return result;
}

} // namespace lw
