// Lets a scalar accumulator live in the element that it is stored to.
#pragma once

#include "polyhedral/Model.h"

#include <deque>

namespace lw {

/// A copy of the region in which statements no longer share such scalars, and so can
/// part ways without a cell for each iteration:
///
///     sum = 0;                            c[i][j] = 0;
///     for k: sum += a[i][k] * b[k][j];    for k: c[i][j] += a[i][k] * b[k][j];
///     c[i][j] = sum / n;                  c[i][j] = c[i][j] / n;
///
/// Nothing if there is none. Only nests that are deep enough for register tiles are changed.
std::optional<Region> accumulateInPlace(const Model &model, const Constraints &constraints);

} // namespace lw
