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

/// The time limits of one file's regions. What stalls a region tends to stall its parts and its
/// other instantiations too, so each overrun leaves the code within it a third of the time.
class SolverBudgets {
public:
  explicit SolverBudgets(std::chrono::milliseconds full = DefaultSolverBudget) : full(full) {}

  std::chrono::milliseconds limitFor(Span where) const;
  /// As `withinBudget`.
  void run(Span where, const std::function<void()> &work);

private:
  std::chrono::milliseconds full;
  std::vector<Span> overruns;
};

} // namespace lw
