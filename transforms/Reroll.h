// Undoes the blocking that an author has done by hand, so that the planner can choose its own.
#pragma once

#include "analyzer/NestAnalysis.h"

namespace lw {

/// The analysis of a copy in which a loop over blocks, and the loops over each block, are one loop:
///
///     for (b = 0; b < n; b += 4) {                        for (b = 0; b < up(n, 4); b++) {
///       for (u = 0; u < 4; u++) s[u] = 0;                   s = 0;
///       for k: for (u ...) s[u] += a[b + u][k] * x[k];      for k: s += a[b][k] * x[k];
///       for (u ...) y[b + u] = s[u];                        y[b] = s;
///     }                                                   }
///
/// The original interleaves the new loop's iterations, so the two agree where no dependence joins
/// those. Null if one does, or if there is no such loop. `analyse` gives the analysis of a region.
std::unique_ptr<NestAnalysis>
rerolled(const Model &model,
         const std::function<std::unique_ptr<NestAnalysis>(const Region &)> &analyse);

} // namespace lw
