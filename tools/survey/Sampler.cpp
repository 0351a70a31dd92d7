#include "tools/survey/Sampler.h"
#include "ir/Finding.h"

#include <llvm/Support/FileSystem.h>

#include <future>

#define LW_LAYOUT_ONLY
#include "tools/survey/probe.h"

namespace lw {
namespace {

namespace fs = llvm::sys::fs;

static_assert(std::extent_v<decltype(lw_site::lw_reached)> == Milestones &&
              std::extent_v<decltype(lw_site::lw_least)> == MaxProbedSizes);

constexpr std::chrono::milliseconds Interval(1);

fs::mapped_file_region sharedMemory(const std::string &path) {
  int descriptor = -1;
  std::error_code problem =
      fs::openFileForReadWrite(path, descriptor, fs::CD_CreateAlways, fs::OF_None);
  if (!problem)
    problem = fs::resize_file(descriptor, sizeof(lw_probes));
  fs::mapped_file_region memory;
  if (!problem)
    memory = {descriptor, fs::mapped_file_region::readwrite, sizeof(lw_probes), 0, problem};
  std::ignore = fs::closeFile(descriptor);
  if (problem)
    throw UsageError("cannot use '" + path + "': " + problem.message());
  return memory;
}

void sample(const volatile lw_probes &probes, double seconds, std::vector<SiteMeasure> &sites) {
  std::vector<size_t> busy;
  for (int slot = 0; slot < std::min(int(probes.lw_slots_taken), LW_MOST_SLOTS); ++slot)
    if (size_t place = probes.lw_slots[slot].lw_place & ~LW_IN_REGION; place - 1 < sites.size())
      busy.push_back(place - 1);
  for (size_t site : busy)
    sites[site].seconds += seconds / double(busy.size());
}

} // namespace

SampledRun runSampled(Command command, size_t sites, bool runsOriginals) {
  Scratch scratch;
  fs::mapped_file_region memory = sharedMemory(scratch.path("probes"));
  auto &probes = *reinterpret_cast<lw_probes *>(memory.data());
  probes.lw_runs_originals = runsOriginals;
  command.environment.push_back("LOOPWRIGHT_PROBES=" + scratch.path("probes"));

  SampledRun run{.sites = std::vector<SiteMeasure>(sites)};
  std::future<Ended> ended = std::async(std::launch::async, execute, command);
  for (auto last = std::chrono::steady_clock::now();
       ended.wait_for(Interval) != std::future_status::ready;)
    sample(probes, secondsSince(std::exchange(last, std::chrono::steady_clock::now())), run.sites);
  run.ended = ended.get();

  for (size_t at = 0; at < std::min<size_t>(sites, LW_MOST_SITES); ++at) {
    const lw_site &seen = probes.lw_sites[at];
    SiteMeasure &site = run.sites[at];
    site.wasEntered = seen.lw_was_entered;
    site.wasInRegion = seen.lw_was_in_region;
    std::ranges::copy(seen.lw_reached, site.reached.begin());
    for (size_t size = 0; size < std::min<size_t>(seen.lw_sizes_seen, MaxProbedSizes); ++size)
      site.sizes.emplace_back(seen.lw_least[size], seen.lw_most[size]);
  }
  return run;
}

} // namespace lw
