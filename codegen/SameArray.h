// Calls in place, where an input and the output are one array. `out[i] = f(in[i])` then still reads
// each element before it writes it, in any order of the iterations.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

using ArrayPairs = std::set<std::pair<const Variable *, const Variable *>>;

/// Those of the model's `overlaps`, the written array first, whose results are right also if the
/// two start at the same address.
ArrayPairs pairsThatMayBeSame(const Model &model);

} // namespace lw
