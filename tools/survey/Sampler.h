// Runs a program that has probes, and looks every millisecond where its threads are.
#pragma once

#include "codegen/Probes.h"
#include "tools/Process.h"

#include <array>

namespace lw {

struct SiteMeasure {
  /// Where several threads are at work, each has an equal part of the time.
  double seconds = 0;
  bool wasEntered = false;
  /// It ran as a callee of a rewritten region, which has that time.
  bool wasInRegion = false;
  /// The calls that got to each Milestone.
  std::array<int64_t, Milestones> reached{};
  /// The least and the greatest value of each size.
  std::vector<std::pair<int64_t, int64_t>> sizes;
};

struct SampledRun {
  Ended ended;
  /// By their numbers.
  std::vector<SiteMeasure> sites;
};

/// With `runsOriginals`, no rewrite runs, and no call or size is counted.
SampledRun runSampled(Command command, size_t sites, bool runsOriginals);

} // namespace lw
