// Shows on standard error how far a long job is.
#pragma once

#include <functional>
#include <mutex>
#include <string>

namespace lw {

/// A terminal keeps one line, which each update overwrites. A log gets a line every few seconds.
class Progress {
public:
  Progress() = default;
  Progress(const Progress &) = delete;
  ~Progress();

  /// Threads may call it at once.
  void show(const std::string &line);
  /// The same for a line that a log gets at once, since the next may be long in coming.
  void announce(const std::string &line);

private:
  std::mutex lock;
  bool started = false;
  std::string unshown;
  std::chrono::steady_clock::time_point lastShown;
};

/// Calls `work` for 0 to `count` - 1 on `jobs` threads, or with 0 on one for each core. After an
/// exception no more calls start, and it is thrown again.
void inParallel(size_t count, unsigned jobs, const std::function<void(size_t)> &work);
/// The same, with a line such as "[3/10] `what`".
void inParallel(size_t count, unsigned jobs, const std::function<std::string()> &what,
                const std::function<void(size_t)> &work);

} // namespace lw
