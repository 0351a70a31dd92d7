#include "polyhedral/Witness.h"

namespace lw {

Witness witnessOf(const Model &model, const Dependence &dependence) {
  const Reference &source = model.references[dependence.source];
  const Reference &sink = model.references[dependence.sink];
  isl::space pair = dependence.pairs.space();
  isl::map shared = source.elements.preimage_domain(pair.domain_map_multi_aff())
                        .intersect_domain(dependence.pairs.wrap());
  Sample sample = smallSample(shared.wrap());
  auto sinkAt = sample.coordinates.begin() + model.statementOf(source).loops.size();
  auto sinkEnd = sinkAt + model.statementOf(sink).loops.size();
  auto end = sample.coordinates.end();
  return {sample.sizes,
          {sample.coordinates.begin(), sinkAt},
          {sinkAt, sinkEnd},
          {end - source.subscripts.size(), end}};
}

} // namespace lw
