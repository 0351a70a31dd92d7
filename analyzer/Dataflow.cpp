#include "analyzer/Dataflow.h"

#include <algorithm>

namespace lw {

isl::map Dataflow::direct(const Dependence &dependence) {
  const LastImages &last = lastWrite(dependence.sink);
  const isl::map &start = timeOf(dependence.source);
  // Subtracting the pairs that are cut off would be far slower where loops have strides.
  isl::map notBefore = coincides(start, last.images);
  const Reference &source = model.references[dependence.source];
  if (!source.writes || !source.exact() ||
      source.variable() != model.references[dependence.sink].variable())
    notBefore = notBefore.unite(follows(start, last.images));
  return dependence.pairs.intersect(notBefore)
      .unite(dependence.pairs.intersect_range(last.without))
      .coalesce();
}

bool Dataflow::seesOwnIteration(int reference, size_t depth) {
  auto outermost = [&](isl::map times) {
    // Each loop has two coordinates: its place in the text, and its progress.
    while (times.range_tuple_dim() > 2 * depth)
      times = withoutCoordinate(times, int(2 * depth));
    return times;
  };
  return outermost(lastWrite(reference).images).is_subset(outermost(timeOf(reference)));
}

const isl::map &Dataflow::timeOf(int reference) {
  if (auto found = times.find(reference); found != times.end())
    return found->second;
  const Statement &statement = model.statementOf(model.references[reference]);
  std::vector<isl::pw_aff> when = originalTime(model, statement);
  when.push_back(constant(reference));
  return times.emplace(reference, image(statement.tuple, when)).first->second;
}

std::optional<isl::map> Dataflow::accompanies(const Reference &own, const Reference &write) const {
  if (write.variable() != own.variable() || !write.writes || !write.affine() ||
      differInConstant(own, write))
    return std::nullopt;
  isl::map sameElement = coincides(own.elements(), write.elements());
  if (!write.condition)
    return sameElement;
  const Statement &user = model.statementOf(own), &writer = model.statementOf(write);
  const Node *branch = write.certainIn;
  if (!branch || user.node == branch || !encloses(branch, user.node))
    return std::nullopt;
  size_t depth = std::ranges::count_if(writer.loops, [&](auto *l) { return encloses(l, branch); });
  return sameElement.intersect(sameIterations(user, writer, depth));
}

const LastImages &Dataflow::lastWrite(int reference) {
  if (auto found = lastWrites.find(reference); found != lastWrites.end())
    return found->second;
  const Reference &own = model.references[reference];
  isl::map earlier = isl::map::empty(timeOf(reference).space());
  for (int at = 0; at < int(model.references.size()) && own.affine(); ++at)
    if (std::optional<isl::map> pairs = accompanies(own, model.references[at]))
      earlier = earlier.unite(
          pairs->intersect(follows(timeOf(reference), timeOf(at))).apply_range(timeOf(at)));
  return lastWrites
      .emplace(reference,
               lastImages(earlier.coalesce(), own.elements().domain().intersect_params(assumed)))
      .first->second;
}

} // namespace lw
