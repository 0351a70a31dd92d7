// Two iterations that show a dependence.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

struct Witness {
  std::vector<std::pair<const Variable *, int64_t>> sizes;
  /// The counters of the two statements.
  std::vector<int64_t> source, sink;
  /// The subscripts of the element that they share, in the variable's Shape.
  std::vector<int64_t> element;
};

/// The earliest pair at the smallest sizes.
Witness witnessOf(const Model &model, const Dependence &dependence);

/// The same for any pairs. The last `rank` coordinates of the sources' `elements` are subscripts.
Witness witnessOf(const isl::map &pairs, const isl::map &elements, size_t rank);

} // namespace lw
