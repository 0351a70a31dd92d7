#include "tools/verify/Tuner.h"
#include "ir/ExprPrinter.h"
#include "tools/Progress.h"
#include "tools/Report.h"

#include <llvm/Support/FormatVariadic.h>

#include <cmath>

namespace lw::verification {
namespace {

using Steps = std::vector<Step>;

/// A smaller gain is as likely to be noise.
constexpr double LeastGain = 1.03;
/// The share of the time after which no more starting points are tried ahead of refining.
constexpr double StartingShare = 0.35;
constexpr int PlainTile = 32;

/// The planner's, for this machine and for ones with other caches.
std::vector<Steps> plannedSteps(const SourceFile &file, const std::vector<Region> &code,
                                RewriteRequest request) {
  std::vector<Steps> lists;
  request.command = RewriteRequest::Optimize;
  request.always = request.explain = true;
  const Target real = request.target;
  for (double factor : {1.0, 0.25, 4.0}) {
    request.target.level1Bytes = int64_t(double(real.level1Bytes) * std::sqrt(factor));
    request.target.level2Bytes = int64_t(double(real.level2Bytes) * factor);
    lists.push_back(rewrite(file, code, request).steps);
  }
  return lists;
}

/// Steps on the user's text for the deepest nest: its legal orders and tilings, with and without
/// threads.
std::vector<Steps> plainSteps(const SourceFile &file, const std::vector<Region> &code) {
  Report report = analyse(file, code, {});
  const RegionReport::Chain *deepest = nullptr;
  std::map<std::string, std::string> names;
  for (const RegionReport &region : report.regions)
    for (const RegionReport::Chain &nest : region.chains)
      if (!deepest || nest.loops.size() > deepest->loops.size()) {
        deepest = &nest;
        for (const RegionReport::Loop &loop : region.loops)
          if (loop.line <= nest.line)
            names[loop.counter] = loop.name;
      }
  std::vector<Steps> threaded, serial;
  auto add = [&](const std::string &step, std::vector<std::string> loops, const std::string &size) {
    for (std::string &loop : loops)
      loop = names[loop];
    Steps steps;
    if (loops.size() > 1)
      steps = parseSteps(step + "(" + joined(loops, size + ",") + size + ")");
    serial.push_back(steps);
    steps.push_back(parseStep("parallel(" + loops[0] + ")"));
    steps.back().loops[0].suffix = size.empty() ? "" : ".tile";
    threaded.push_back(steps);
  };
  for (const auto &band : deepest ? deepest->bands : decltype(deepest->bands)())
    add("tile", band, ":" + std::to_string(PlainTile));
  for (const auto &order : deepest ? deepest->orders : decltype(deepest->orders)())
    add("permute", order, "");
  threaded.insert(threaded.end(), serial.begin(), serial.end());
  return threaded;
}

/// The lists that differ in one size, or that lack one step.
std::vector<Steps> neighboursOf(const Steps &steps) {
  std::vector<Steps> found;
  for (double factor : {2.0, 0.5, 1.5, 0.75})
    for (size_t at = 0; at < steps.size(); ++at)
      for (size_t loop = 0; loop < steps[at].loops.size(); ++loop) {
        std::optional<int64_t> size = steps[at].loops[loop].number;
        if (size && steps[at].name != "skew" && steps[at].name != "shift" &&
            double(*size) * factor >= 2)
          found.emplace_back(steps)[at].loops[loop].number = int64_t(double(*size) * factor);
      }
  for (size_t at = 0; at < steps.size(); ++at) {
    Steps &fewer = found.emplace_back(steps);
    fewer.erase(fewer.begin() + at);
  }
  return found;
}

class Tuner {
public:
  Tuner(const SourceFile &file, const std::vector<Region> &code, const RewriteRequest &request,
        Comparison &comparison, unsigned seconds)
      : file(file), code(code), request(request), comparison(comparison), budget(seconds) {}

  Tuned search() {
    std::vector<Steps> starts = plannedSteps(file, code, request);
    starts.insert(starts.begin(), request.steps);
    std::ranges::copy(plainSteps(file, code), std::back_inserter(starts));
    for (const Steps &steps : starts)
      if (!best || secondsSince(start) < StartingShare * budget)
        attempt(steps);
    refine();
    for (const Steps &steps : starts)
      if (secondsSince(start) < budget && attempt(steps))
        refine();
    return result;
  }

private:
  /// Goes on through the changes after a gain, so that each size gets its turn.
  void refine() {
    std::vector<Steps> near = neighboursOf(result.steps);
    for (size_t at = 0, idle = 0; idle < near.size() && secondsSince(start) < budget; ++at) {
      idle = attempt(near[at % near.size()]) ? 0 : idle + 1;
      near = neighboursOf(result.steps);
    }
  }

  /// Nothing if the steps do not apply, or are refused.
  std::optional<std::string> textAfter(const Steps &steps) const {
    RewriteRequest own = request;
    own.command = RewriteRequest::Transform;
    try {
      own.steps = parseSteps(toString(steps));
      Rewrite rewritten = rewrite(file, code, own);
      return rewritten.isRefused ? std::nullopt : std::optional(rewritten.text);
    } catch (const UsageError &) {
      return std::nullopt;
    }
  }

  bool attempt(const Steps &steps) {
    std::optional<std::string> text =
        !steps.empty() && tried.insert(toString(steps)).second ? textAfter(steps) : std::nullopt;
    if (!text || !tried.insert(*text).second)
      return false;
    Program program = comparison.buildForTiming({"'" + toString(steps) + "'", *text});
    auto measure = [&](const Program &timed) {
      std::optional<std::vector<double>> calls =
          comparison.timeCalls(timed, unsigned(comparison.originalRunSeconds() * 2) + 1);
      return calls ? std::ranges::min(*calls) : HUGE_VAL;
    };
    double seconds = measure(program);
    // The machine may only have become less busy.
    if (best && seconds * LeastGain < bestSeconds)
      bestSeconds = std::min(bestSeconds, measure(*best));
    bool wins = seconds * LeastGain < bestSeconds;
    if (wins) {
      best = program;
      bestSeconds = seconds;
      result.steps = steps;
    }
    progress.show(llvm::formatv("[{0:F0}/{1} s] {2} timed, the best at {3:F1} ms",
                                secondsSince(start), budget, counted(++result.timed, "plan"),
                                bestSeconds * 1000));
    return wins;
  }

  const SourceFile &file;
  const std::vector<Region> &code;
  const RewriteRequest &request;
  Comparison &comparison;
  const unsigned budget;
  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  Progress progress;
  /// Lists of steps, and the texts that they gave.
  std::set<std::string> tried;
  std::optional<Program> best;
  double bestSeconds = HUGE_VAL;
  Tuned result;
};

} // namespace

Tuned tune(const SourceFile &file, const std::vector<Region> &code, const RewriteRequest &request,
           Comparison &comparison, unsigned seconds) {
  // Finding the realistic size is no part of the search.
  comparison.originalRunSeconds();
  return Tuner(file, code, request, comparison, seconds).search();
}

} // namespace lw::verification
