// Private scalars that are read after the region.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// A region in which each of them has a stand-in that nothing reads afterwards, and gets its value
/// from a statement of its own:
///
///     for (i = 0; i < n; i++) {         for (i = 0; i < n; i++) {
///       t = a[i];                 =>      t' = a[i];
///       b[i] = t * t;                     if (i == n - 1) t = t';
///     }                                   b[i] = t' * t';
///                                       }
///
/// One that only some sizes write is read as `written ? t' : t`.
Region keepLastValues(const Model &model, const Constraints &constraints);

} // namespace lw
