#include "tools/Progress.h"

#include <llvm/Support/ThreadPool.h>
#include <llvm/Support/raw_ostream.h>

#include <atomic>

namespace lw {
namespace {

constexpr std::chrono::seconds LogInterval(5);

} // namespace

Progress::~Progress() {
  if (llvm::errs().is_displayed())
    llvm::errs() << (started ? "\r\033[K" : "");
  else if (!unshown.empty())
    llvm::errs() << unshown << "\n";
}

void Progress::show(const std::string &line) {
  std::lock_guard held(lock);
  auto now = std::chrono::steady_clock::now();
  if (!std::exchange(started, true))
    lastShown = now;
  unshown = line;
  if (llvm::errs().is_displayed()) {
    llvm::errs() << "\r\033[K" << line;
  } else if (now - lastShown >= LogInterval) {
    llvm::errs() << std::exchange(unshown, "") << "\n";
    lastShown = now;
  }
}

void Progress::announce(const std::string &line) {
  started = true;
  lastShown = {};
  show(line);
}

void inParallel(size_t count, unsigned jobs, const std::function<void(size_t)> &work) {
  std::exception_ptr failure;
  std::atomic<bool> failed = false;
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(jobs));
  for (size_t at = 0; at < count; ++at)
    pool.async([&, at] {
      try {
        if (!failed)
          work(at);
      } catch (...) {
        if (!failed.exchange(true))
          failure = std::current_exception();
      }
    });
  pool.wait();
  if (failure)
    std::rethrow_exception(failure);
}

void inParallel(size_t count, unsigned jobs, const std::function<std::string()> &what,
                const std::function<void(size_t)> &work) {
  Progress progress;
  std::mutex lock;
  size_t done = 0;
  inParallel(count, jobs, [&](size_t at) {
    work(at);
    std::lock_guard held(lock);
    progress.show("[" + std::to_string(++done) + "/" + std::to_string(count) + "] " + what());
  });
}

} // namespace lw
