// isl's context, and the bound on how long it may think.
#pragma once

#include "ir/Finding.h"

#include <isl/cpp.h>

#include <chrono>

namespace lw {

/// This thread's context. It lives as long as the thread.
isl::ctx solver();

inline constexpr std::chrono::milliseconds DefaultSolverBudget{30'000};

/// Runs `work`, and turns its running out of time into an *unknown* refusal at `where`.
/// Calls do not nest.
void withinBudget(Span where, const std::function<void()> &work,
                  std::chrono::milliseconds budget = DefaultSolverBudget);

} // namespace lw
