#include "analyzer/DependenceAnalysis.h"
#include "analyzer/Aliasing.h"
#include "analyzer/Dataflow.h"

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

bool sharesBytes(const Model &model, const Variable *a, const Variable *b) {
  return std::ranges::any_of(model.views, [&](const Overlap &pair) {
    return (pair.written == a && pair.other == b) || (pair.written == b && pair.other == a);
  });
}

/// Sorts references into kinds whose elements are the same function of the same instances, apart
/// from subscripts that are constant in all references to the variable.
class ReferenceKinds {
public:
  explicit ReferenceKinds(const Model &model) {
    std::map<const Variable *, std::vector<bool>> varying;
    for (const Reference &reference : model.references) {
      std::vector<bool> &varies = varying[reference.variable()];
      varies.resize(reference.subscripts.size());
      for (size_t at = 0; at < varies.size(); ++at)
        varies[at] =
            varies[at] || !reference.subscripts[at] || !asConstant(*reference.subscripts[at]);
    }
    std::multimap<std::pair<Nodes, uint32_t>, int> candidates;
    for (const Reference &reference : model.references) {
      const std::vector<bool> &varies = varying.at(reference.variable());
      std::vector<int64_t> &fixed = constants.emplace_back();
      isl::map moving = withoutNames(reference.elements);
      int first = int(moving.range_tuple_dim() - varies.size());
      for (int at = int(varies.size()); at-- > 0;)
        if (!varies[at]) {
          fixed.push_back(*asConstant(*reference.subscripts[at]));
          moving = withoutCoordinate(moving, first + at);
        }
      std::pair key(model.statementOf(reference).loops, hashOf(moving));
      auto [begin, end] = candidates.equal_range(key);
      auto same = std::find_if(
          begin, end, [&](auto &entry) { return looksEqual(elements[entry.second], moving); });
      if (same == end) {
        same = candidates.emplace(key, int(elements.size()));
        elements.push_back(moving);
      }
      kinds.push_back(same->second);
    }
  }

  /// By reference.
  std::vector<int> kinds;
  std::vector<std::vector<int64_t>> constants;
  /// By kind.
  std::vector<isl::map> elements;
};

class DependenceFinder {
public:
  explicit DependenceFinder(const Model &model)
      : model(model), assumed(model.assumed()), known(model) {}

  std::optional<Dependence> between(int source, int sink) {
    const Reference &a = model.references[source], &b = model.references[sink];
    if (!a.writes && !b.writes)
      return std::nullopt;
    DependenceKind kind = kindOf(a.writes, b.writes);
    if (a.variable() != b.variable())
      return sharesBytes(model, a.variable(), b.variable()) ? betweenViews(kind, source, sink)
                                                            : std::nullopt;
    if (known.constants[source] != known.constants[sink])
      return std::nullopt;
    std::tuple key(known.kinds[source], known.kinds[sink], a.statement < b.statement);
    auto [found, fresh] = patterns.try_emplace(key, int(relations.size()));
    if (fresh) {
      isl::map pairs =
          coincides(known.elements[known.kinds[source]], known.elements[known.kinds[sink]])
              .intersect(orderOf(a, b));
      relations.push_back(pairs.is_empty() ? std::nullopt : std::optional(pairs.coalesce()));
    }
    const std::optional<isl::map> &pairs = relations[found->second];
    if (!pairs)
      return std::nullopt;
    return Dependence{
        kind, source, sink, withNames(model, *pairs, a, b), a.exact() && b.exact(), found->second};
  }

private:
  const isl::map &orderOf(const Reference &a, const Reference &b) {
    std::tuple key(model.statementOf(a).loops, model.statementOf(b).loops,
                   a.statement < b.statement);
    auto found = orders.find(key);
    if (found == orders.end())
      found =
          orders
              .emplace(key,
                       withoutNames(
                           runsBefore(model, a.statement, b.statement).intersect_params(assumed)))
              .first;
    return found->second;
  }

  std::optional<Dependence> betweenViews(DependenceKind kind, int source, int sink) {
    const Reference &a = model.references[source], &b = model.references[sink];
    isl::map order = withNames(model, orderOf(a, b), a, b);
    // Each iteration has its own of what it declares.
    order = order.intersect(sameIterations(model.statementOf(a), model.statementOf(b),
                                           model.shapes.at(a.variable()).declaredIn.size()));
    std::optional<isl::map> shared = sharedBytes(model, a, b);
    isl::map pairs =
        shared ? shared->intersect(order)
               : order.intersect_domain(a.elements.domain()).intersect_range(b.elements.domain());
    if (pairs.is_empty())
      return std::nullopt;
    return Dependence{kind, source, sink, pairs.coalesce(), shared && a.exact() && b.exact()};
  }

  const Model &model;
  isl::set assumed;
  ReferenceKinds known;
  std::map<std::tuple<Nodes, Nodes, bool>, isl::map> orders;
  std::map<std::tuple<int, int, bool>, int> patterns;
  /// By pattern; absent where there are no pairs.
  std::vector<std::optional<isl::map>> relations;
};

} // namespace

std::vector<Dependence> allDependences(const Model &model) {
  std::vector<Dependence> result;
  DependenceFinder finder(model);
  for (const Statement &first : model.statements)
    for (const Statement &second : model.statements)
      for (int source : first.references)
        for (int sink : second.references)
          if (std::optional<Dependence> dependence = finder.between(source, sink))
            result.push_back(*dependence);
  return result;
}

std::vector<Dependence> directDependences(const Model &model, const std::vector<Dependence> &all) {
  Dataflow dataflow(model);
  std::vector<Dependence> result;
  for (Dependence dependence : all) {
    const Variable *variable = model.references[dependence.source].variable();
    dependence.pairs = dataflow.direct(dependence);
    dependence.pattern = -1;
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
