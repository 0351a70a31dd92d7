#include "polyhedral/Witness.h"

namespace lw {

Witness witnessOf(const isl::map &pairs, const isl::map &elements, size_t rank) {
  isl::map shared =
      elements.preimage_domain(pairs.space().domain_map_multi_aff()).intersect_domain(pairs.wrap());
  Sample sample = smallSample(shared.wrap());
  auto sinkAt = sample.coordinates.begin() + pairs.domain_tuple_dim();
  auto end = sample.coordinates.end();
  return {sample.sizes,
          {sample.coordinates.begin(), sinkAt},
          {sinkAt, sinkAt + pairs.range_tuple_dim()},
          {end - rank, end}};
}

Witness witnessOf(const Model &model, const Dependence &dependence) {
  const Reference &source = model.references[dependence.source];
  return witnessOf(dependence.pairs, source.elements(), source.subscripts.size());
}

} // namespace lw
