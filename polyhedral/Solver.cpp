#include "polyhedral/Solver.h"
#include "polyhedral/Remembered.h"
#include "polyhedral/SmallIntegers.h"

#include <isl/ast_build.h>
#include <isl/options.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <pthread.h>
#include <thread>

namespace lw {
namespace {

/// Past this many objects, a new region starts with none remembered.
constexpr size_t MaxRemembered = 50'000;

/// A pivot is one operation to isl however large its tableau, so its arithmetic counts too.
constexpr unsigned ProductsPerOperation = 64;

std::atomic<unsigned> effort = 1;

struct Context {
  std::unique_ptr<isl_ctx, decltype(&isl_ctx_free)> isl{nullptr, isl_ctx_free};
  remembered::Memory memory;
  /// The count at which isl fails. 0 outside any budget.
  Operations limit = 0;
};

thread_local Context context;

void setLimit(Operations limit) {
  context.limit = limit;
  isl_ctx_set_max_operations(solver().get(), limit);
}

void charge(Operations amount) {
  // To isl a limit of 0 is none.
  if (context.limit != 0)
    setLimit(context.limit - std::min(amount, context.limit - 1));
}

/// Counts one operation, if the count is below isl's limit.
bool tryOperation() {
  void *memory = isl_malloc_or_die(solver().get(), 1);
  std::free(memory);
  isl_ctx_reset_error(solver().get());
  return memory != nullptr;
}

/// isl tells only whether its count has reached a limit, so the count is found by bisection.
Operations operationsSoFar() {
  // The count was at least `low` at the start. Each trial that succeeds adds one to it.
  Operations low = 0, added = 0;
  for (Operations step = Operations(1) << 48; step > 0; step /= 2) {
    isl_ctx_set_max_operations(solver().get(), low + step + added);
    if (tryOperation())
      ++added;
    else
      low += step;
  }
  setLimit(context.limit);
  return low + added;
}

/// Aborts the calling thread's isl once that thread has used `allowed` of processor time.
std::jthread watchdog(std::chrono::nanoseconds allowed) {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  auto used = [clock] {
    timespec time{};
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  return std::jthread([used, end = used() + allowed,
                       isl = solver().get()](const std::stop_token &finished) {
    std::mutex lock;
    std::unique_lock held(lock);
    while (!finished.stop_requested() && used() < end)
      std::condition_variable_any().wait_for(held, finished, end - used(), [] { return false; });
    if (!finished.stop_requested())
      isl_ctx_abort(isl);
  });
}

} // namespace

isl::ctx solver() {
  if (!context.isl) {
    context.isl.reset(isl_ctx_alloc());
    isl_ctx *isl = context.isl.get();
    isl_options_set_on_error(isl, ISL_ON_ERROR_CONTINUE);
    // Generated loops keep the user's strides and test one upper bound.
    isl_options_set_ast_build_scale_strides(isl, 0);
    isl_options_set_ast_build_atomic_upper_bound(isl, 1);
    isl_options_set_ast_build_detect_min_max(isl, 1);
  }
  return context.isl.get();
}

remembered::Memory &remembered::memory() {
  return context.memory;
}

void restartSolver() {
  context.memory = {};
  context = {};
}

void setEffort(unsigned factor) {
  effort = factor;
}

const char *TimedOut::what() const noexcept {
  return "the solver stalled without reaching its limit of work; --function or --line can leave "
         "the nest out";
}

void withinBudget(Span where, const std::function<void()> &work, Operations budget,
                  std::chrono::milliseconds lastResort) {
  isl_ctx *isl = solver().get();
  bool isOutermost = context.limit == 0;
  budget *= effort;
  std::jthread clock;
  // What an outer budget has left beyond this one.
  Operations reserve = 0;
  if (isOutermost) {
    if (context.memory.size() > MaxRemembered)
      context.memory = {};
    isl_ctx_reset_operations(isl);
    uncountedProducts = 0;
    setLimit(budget);
    clock = watchdog(lastResort * std::max<Operations>(1, budget / RegionBudget));
  } else {
    reserve = context.limit - std::min(context.limit, operationsSoFar() + budget);
    setLimit(context.limit - reserve);
  }

  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  clock = {};
  bool timedOut = isl_ctx_aborted(isl) > 0, ranOut = !tryOperation();
  setLimit(isOutermost ? 0 : context.limit + reserve);
  if (isOutermost)
    isl_ctx_resume(isl);
  if (timedOut)
    throw TimedOut();
  // Where the outer budget is what ran out, it is for that one to say so.
  if (ranOut && !isOutermost && reserve == 0)
    spend(1);
  if (ranOut)
    throw unknown(where,
                  "the analysis ran past its limit of work; fewer statements, simpler subscripts "
                  "or --effort=" +
                      std::to_string(10 * effort) + " would help",
                  Cause::WorkLimit);
  if (failure)
    std::rethrow_exception(failure);
}

void countProducts() {
  charge(ProductsPerCount / ProductsPerOperation);
}

void spend(Operations amount) {
  charge(amount);
  if (context.limit != 0 && !tryOperation())
    isl::exception::throw_error(isl_error_quota, "the budget is spent", __FILE__, __LINE__);
}

void outsideBudget(const std::function<void()> &work) {
  Operations limit = context.limit, before = operationsSoFar();
  setLimit(0);
  work();
  setLimit(limit == 0 ? 0 : limit + operationsSoFar() - before);
}

Operations Budgets::budgetFor(Span where) const {
  Operations budget = full;
  for (Span overrun : overruns)
    if (overrun.contains(where))
      budget /= 4;
  return std::max(budget, full / 64);
}

void Budgets::run(Span where, bool isOneNest, const std::function<void()> &work) {
  try {
    withinBudget(where, work, budgetFor(where));
  } catch (const Refusal &refusal) {
    if (refusal.finding.cause == Cause::WorkLimit && isOneNest)
      overruns.push_back(where);
    throw;
  }
}

} // namespace lw
