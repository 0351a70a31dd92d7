// Brings code as people write it into the form that the model needs.
#pragma once

#include "ir/Tree.h"

namespace lw {

inline constexpr size_t MaxLoopDepth = 12;
inline constexpr size_t MaxStatements = 300;
/// The checks look at few of the pairs of statements, and so can take more.
inline constexpr size_t MaxLenientStatements = 3000;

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
Region normalize(const Region &region);
/// Whether `normalize` refused for the number of statements.
bool isPastStatementLimit(const Refusal &refusal);

/// The node of `normalized` that was copied from `original`, or the first if there are several.
const Node *copyOf(const Region &normalized, const Node *original);

} // namespace lw
