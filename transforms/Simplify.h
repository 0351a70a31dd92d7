// Rewrites statements into forms that show the device planners their reuse.
#pragma once

#include "ir/Tree.h"

namespace lw {

/// A copy of the region that computes the same if its arrays do not overlap:
///
///     float trip = d[i][k] + d[k][j];         best = d[i][k] + d[k][j] < best
///     if (trip < best)                  =>               ? d[i][k] + d[k][j] : best;
///       best = trip;
///
/// Its spans are the original's, but its statements no longer match their text.
Region simplifyStatements(const Region &region);

} // namespace lw
