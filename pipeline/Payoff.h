// The run-time tests that keep `optimize`'s new code away from where it would not pay.
#pragma once

#include "pipeline/Outline.h"
#include "transforms/planner/Timing.h"

namespace lw {

/// A plan that is predicted to gain less might as well lose.
inline constexpr double LeastGain = 1.15;

/// `onlyThreads` says that the plan changes nothing else.
Thresholds thresholdsOf(const Prepared &nest, const Plan &plan, const Timing &timing,
                        bool onlyThreads);

/// Whether an iteration of the outermost loop runs the deepest statement so many times, or null.
ExprPtr hasLongIterations(const Model &model, int64_t instances);

} // namespace lw
