#include "tools/Batch.h"
#include "ir/Finding.h"
#include "polyhedral/Solver.h"
#include "tools/DeepStack.h"

#include <llvm/Support/ThreadPool.h>
#include <llvm/Support/raw_ostream.h>

#include <mutex>

namespace lw {

std::vector<Outcome> runOnFiles(const std::vector<std::string> &files, unsigned jobs,
                                const std::function<void(const std::string &, Outcome &)> &work) {
  std::vector<Outcome> outcomes(files.size());
  std::vector<bool> finished(files.size());
  size_t shown = 0, count = 0;
  std::mutex lock;
  // A terminal keeps one line, which each update overwrites.
  bool overwrites = files.size() > 1 && llvm::errs().is_displayed();
  auto runOne = [&](size_t at) {
    Outcome &outcome = outcomes[at];
    try {
      restartSolver();
      onDeepStack([&] { work(files[at], outcome); });
    } catch (const UsageError &error) {
      outcome.status = BadInput;
      std::string why = error.what();
      bool unclear = files.size() > 1 && why.find(files[at]) == std::string::npos;
      outcome.messages += "loopwright: error: " + (unclear ? files[at] + ": " : "") + why + "\n";
    } catch (const TimedOut &stall) {
      outcome.status = Fault;
      outcome.messages +=
          "loopwright: error: nothing was written for '" + files[at] + "': " + stall.what() + "\n";
    } catch (const std::exception &fault) {
      outcome.status = Fault;
      outcome.messages += "loopwright: internal error in '" + files[at] + "': " + fault.what() +
                          "; nothing was written for it\n";
    }
    std::lock_guard held(lock);
    finished[at] = true;
    llvm::errs() << (overwrites ? "\r\033[K" : "");
    for (; shown < files.size() && finished[shown]; ++shown)
      llvm::errs() << outcomes[shown].messages;
    if (files.size() > 1)
      llvm::errs() << "[" << ++count << "/" << files.size() << "] " << files[at]
                   << (overwrites && count < files.size() ? "" : "\n");
  };
  if (files.size() == 1) {
    runOne(0);
    return outcomes;
  }
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(jobs));
  for (size_t at = 0; at < files.size(); ++at)
    pool.async(runOne, at);
  pool.wait();
  return outcomes;
}

} // namespace lw
