// Chooses the launches to simulate. A kernel rarely states its group size, and at a size that its
// author never meant, almost any is wrong.
#include "analyzer/lanes/Simulator.h"

#include <algorithm>

namespace lw::lanes {
namespace {

using Size = std::array<int, 3>;

constexpr int MaxLanes = 1024, UsualLanes = 256;
/// A smaller group that has no fault is no excuse, since it hardly uses the code.
constexpr int FewLanes = 8;
constexpr size_t MaxSizes = 24;
/// Mask switches take the bits of an `int`.
constexpr int MaskLanes = 32;

int lanesOf(const Size &size) {
  return Launch{size}.lanes();
}

/// Likeliest first: large and square, with those that only some constant suggests at the end.
std::vector<Size> sizesFor(const Program &program, const Entry &entry) {
  std::array<bool, 3> used{};
  std::set<int> extents, constants;
  walk(
      entry.routine->body, [](const Action &) {},
      [&](const Term &term) {
        if (term.kind == Term::Ask &&
            (term.query == Query::LocalId || term.query == Query::GlobalId))
          walk(term.operands[0], [&](const Term &part) {
            if (part.kind == Term::Number && part.number >= 0 && part.number < 3)
              used[part.number] = true;
          });
        if (term.kind == Term::Number && term.number > 2 && term.number <= MaxLanes)
          constants.insert(int(term.number));
        if (term.kind == Term::Address && program.objects[term.object].space == Space::Local)
          for (int64_t extent : program.objects[term.object].extents)
            if (extent > 1 && extent <= MaxLanes)
              extents.insert(int(extent));
      });
  std::vector<Size> all;
  auto addAll = [&](const std::set<int> &lengths, int most) {
    std::vector<Size> sizes{{1, 1, 1}};
    for (int dimension = 0; dimension < 3; ++dimension)
      for (Size size : used[dimension] ? std::exchange(sizes, {}) : std::vector<Size>())
        for (int length : lengths)
          if (size[dimension] = length; lanesOf(size) <= most)
            sizes.push_back(size);
    std::erase_if(sizes, [&](const Size &size) { return std::ranges::count(all, size) > 0; });
    std::ranges::stable_sort(sizes, {}, [&](const Size &size) {
      int longest = std::ranges::max(size), shortest = longest;
      for (int dimension = 0; dimension < 3; ++dimension)
        shortest = used[dimension] ? std::min(shortest, size[dimension]) : shortest;
      return std::tuple(longest > 2 * shortest, -lanesOf(size), longest, -size[0]);
    });
    all.insert(all.end(), sizes.begin(), sizes.begin() + std::min(sizes.size(), MaxSizes));
  };
  addAll(extents, MaxLanes);
  addAll({2, 4, 8, 16, 32, 64, 128, 256}, UsualLanes);
  addAll(constants, MaxLanes);
  return all;
}

Launch roundLaunch(const Size &size) {
  Launch launch{size};
  launch.argument = int64_t(launch.groups) * std::ranges::max(size);
  return launch;
}

/// Lower is likelier to be what the author meant.
auto misfitOf(const Run &run, const Size &size) {
  return std::tuple(run.leftArray, lanesOf(size) < FewLanes, run.collided, run.readUnset,
                    std::ranges::count_if(run.faults, &Fault::dependsOnSize));
}

std::vector<Fault> faultsOf(const Program &program, const Entry &entry) {
  auto simulate = [&](const Launch &launch) { return Simulator(program, entry, launch).run(); };
  std::vector<Size> sizes = !entry.isKernel   ? std::vector{Size{MaskLanes, 1, 1}}
                            : entry.groupSize ? std::vector{*entry.groupSize}
                                              : sizesFor(program, entry);
  std::optional<Run> best;
  Size size{};
  for (const Size &candidate : sizes) {
    if (lanesOf(candidate) > MaxLanes)
      continue;
    Run run = simulate(roundLaunch(candidate));
    if (!best || misfitOf(run, candidate) < misfitOf(*best, size)) {
      best = run;
      size = candidate;
    }
    if (misfitOf(*best, size) == misfitOf({}, {FewLanes, 1, 1}))
      break;
  }
  if (!best)
    return {};

  // A later group, one that the end of the data cuts through, and flags that are off.
  Launch later = roundLaunch(size), ragged{size, 0, 1, std::max(size[0] * 3 / 4 - 1, 1)}, off{size};
  later.group = 1;
  std::vector<Fault> faults = best->faults;
  for (const Launch &launch : {later, ragged, off})
    for (const Fault &fault : simulate(launch).faults)
      if (std::ranges::none_of(faults, [&](const Fault &known) { return known.isLike(fault); }))
        faults.push_back(fault);
  if (!entry.groupSize && entry.isKernel && best->leftArray)
    std::erase_if(faults, [](const Fault &fault) { return fault.dependsOnSize; });
  return faults;
}

} // namespace

std::vector<Fault> findFaults(const Program &program) {
  std::vector<Fault> faults;
  for (const Entry &entry : program.entries)
    std::ranges::copy(faultsOf(program, entry), std::back_inserter(faults));
  return faults;
}

} // namespace lw::lanes
