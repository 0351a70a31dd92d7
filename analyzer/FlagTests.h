// Tests on options that the region never changes, such as `if (verbose)` or `if (i < limit)`.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Where the model follows such a test exactly, the new loops are written out for each outcome:
///
///     for i: { a[i] = b[i]; if (f) a[i] += 1; }   =>   if (f) for i: ...; else for i: ...;
///
/// That frees the loops for vectors, but each further test multiplies the versions. This gives all
/// of the region's comparisons on flags if it has too many different ones for that, and else none.
std::set<const Expr *> manyFlagTests(const Model &model);

} // namespace lw
