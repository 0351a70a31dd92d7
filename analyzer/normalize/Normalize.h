// Brings code as people write it into the form that the model needs.
#pragma once

#include "ir/Tree.h"

namespace lw {

/// The statements of one loop body share most of their analysis, but each two bodies need their
/// own. So a region with more than `manyLoops` has a lower limit.
struct StatementLimits {
  size_t statements, manyLoops, statementsInManyLoops;
};
inline constexpr StatementLimits ExactLimits{1000, 48, 300};
/// The checks look at few of the pairs of statements, and so can take more.
inline constexpr StatementLimits LenientLimits{3000, 96, 1000};

/// A copy of the region in which no pointer changes, every loop has a counter, and subscripts use
/// counters where the original used other variables:
///
///     while (i < n) {                       for (i' = i; i' < n; i' += 1)
///       double *row = a + i * n;     =>       a[i' * n] = from[i' - i];
///       *row = *from++;
///       i++;
///     }
///
/// Its `resolution` tells what became of those variables. A region that has one is returned as it
/// is. Throws a Refusal at what cannot be modelled, or is past a limit.
/// With `keepsExits`, a branch that leaves the loops is no obstacle: the model assumes that it is
/// never taken.
Region normalize(const Region &region, bool keepsExits = false);
/// The node of `normalized` that was copied from `original`, or the first if there are several.
const Node *copyOf(const Region &normalized, const Node *original);

} // namespace lw
