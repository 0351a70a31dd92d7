#include "polyhedral/Solver.h"

#include <isl/ast_build.h>
#include <isl/options.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace lw {

isl::ctx solver() {
  thread_local std::unique_ptr<isl_ctx, decltype(&isl_ctx_free)> context(nullptr, isl_ctx_free);
  if (!context) {
    context.reset(isl_ctx_alloc());
    isl_options_set_on_error(context.get(), ISL_ON_ERROR_CONTINUE);
    // Generated loops keep the user's strides and test one upper bound.
    isl_options_set_ast_build_scale_strides(context.get(), 0);
    isl_options_set_ast_build_atomic_upper_bound(context.get(), 1);
    isl_options_set_ast_build_detect_min_max(context.get(), 1);
  }
  return context.get();
}

void withinBudget(Span where, const std::function<void()> &work, std::chrono::milliseconds budget) {
  // isl's operation quota does not bound time, but an abort from another thread takes at once.
  isl_ctx *context = solver().get();
  isl_ctx_resume(context);
  std::jthread watchdog([&](const std::stop_token &finished) {
    std::mutex lock;
    std::unique_lock held(lock);
    std::condition_variable_any().wait_for(held, finished, budget, [] { return false; });
    if (!finished.stop_requested())
      isl_ctx_abort(context);
  });
  auto ranOut = [&] {
    watchdog.request_stop();
    watchdog.join();
    bool aborted = isl_ctx_aborted(context) > 0;
    isl_ctx_resume(context);
    isl_ctx_reset_error(context);
    return aborted;
  };
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  if (ranOut())
    throw unknown(where, "the analysis ran past its limit of " +
                             std::to_string(budget.count() / 1000) +
                             " s; fewer statements or simpler subscripts would help");
  if (failure)
    std::rethrow_exception(failure);
}

std::chrono::milliseconds SolverBudgets::limitFor(Span where) const {
  std::chrono::milliseconds limit = full;
  for (Span overrun : overruns)
    if (overrun.contains(where))
      limit /= 3;
  return std::max(limit, full / 30);
}

void SolverBudgets::run(Span where, const std::function<void()> &work) {
  std::chrono::milliseconds limit = limitFor(where);
  auto deadline = std::chrono::steady_clock::now() + limit;
  try {
    withinBudget(where, work, limit);
  } catch (const Refusal &) {
    if (std::chrono::steady_clock::now() >= deadline)
      overruns.push_back(where);
    throw;
  }
}

} // namespace lw
