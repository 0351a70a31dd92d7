// A complex product tests its result, to recover infinities from NaNs. With finite factors both
// parts are never NaN: that needs `ac` and `bd` infinite with one sign, and `ad` and `bc` with two,
// though both pairs multiply to `abcd`. So where the factors are read many times, the guard tests
// them once, and the products become plain arithmetic that register tiles can take.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Adds the arrays that it relies on to `Resolution::finite`. Nothing if there is no such product.
std::optional<Region> withFiniteFactors(const Model &model);

} // namespace lw
