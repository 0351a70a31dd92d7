// isl's context, and the limits on how much work it may do.
//
// Limits count operations and not seconds, so one input has one outcome on any machine and under
// any load. An operation is an allocation or a pivot of isl's, or a like amount of other work.
#pragma once

#include "ir/Finding.h"

#include <isl/cpp.h>

#include <chrono>
#include <functional>

namespace lw {

/// This thread's context.
isl::ctx solver();
/// Gives this thread a new context, so that no earlier file changes the counts of the next. No
/// object of the old one may be in use.
void restartSolver();

using Operations = uint64_t;
inline constexpr Operations RegionBudget = 3'000'000;
/// For the test harness, which takes longer anyway.
inline constexpr Operations HarnessBudget = 20 * RegionBudget;

/// Multiplies every budget of the process, as `--effort` asks.
void setEffort(unsigned factor);

/// An operation can be slow, so a clock stands behind the count. No plan may depend on it, and so
/// this is no Refusal: nothing is written for the file.
struct TimedOut : std::exception {
  const char *what() const noexcept override;
};
/// In the thread's own processor time, for each RegionBudget.
inline constexpr std::chrono::milliseconds LastResort{60'000};

/// Runs `work`. If that needs more than `budget`, throws an *unknown* refusal at `where` whose
/// cause is WorkLimit. Within another call, the work counts against both.
void withinBudget(Span where, const std::function<void()> &work, Operations budget = RegionBudget,
                  std::chrono::milliseconds lastResort = LastResort);

/// Counts work that is not isl's, before it is done.
void spend(Operations amount);
/// Runs `work` without counting it.
void outsideBudget(const std::function<void()> &work);

/// The budgets of one file's regions. What exhausts a nest tends to exhaust the loops inside it and
/// its other instantiations too, so each overrun leaves the code within it a quarter as much.
class Budgets {
public:
  explicit Budgets(Operations full = RegionBudget) : full(full) {}

  Operations budgetFor(Span where) const;
  /// As `withinBudget`. Several nests may be too much only together, so unless `where` is one
  /// nest, its overrun is not held against its parts.
  void run(Span where, bool isOneNest, const std::function<void()> &work);

private:
  Operations full;
  std::vector<Span> overruns;
};

} // namespace lw
