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

bool areViews(const Model &model, const Variable *a, const Variable *b) {
  return std::ranges::any_of(model.views, [&](const Overlap &pair) {
    return (pair.written == a && pair.other == b) || (pair.written == b && pair.other == a);
  });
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
          bool same = a.variable() == b.variable();
          if ((!a.writes && !b.writes) || (!same && !areViews(model, a.variable(), b.variable())))
            continue;
          if (!order)
            order = runsBefore(model, first, second).intersect_params(assumed);
          if (order->is_empty())
            continue;
          std::optional<isl::map> shared =
              same ? coincides(a.elements, b.elements) : sharedBytes(model, a, b);
          isl::map pairs = shared ? shared->intersect(*order)
                                  : order->intersect_domain(a.elements.domain())
                                        .intersect_range(b.elements.domain());
          if (pairs.is_empty())
            continue;
          DependenceKind kind = !a.writes  ? DependenceKind::Anti
                                : b.writes ? DependenceKind::Output
                                           : DependenceKind::Flow;
          result.push_back(
              {kind, source, sink, pairs.coalesce(), shared && a.exact() && b.exact()});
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
      return other.writes &&
             (other.variable() == variable ? !other.exact()
                                           : areViews(model, other.variable(), variable));
    });
    if (!dependence.pairs.is_empty())
      result.push_back(dependence);
  }
  return result;
}

} // namespace lw
