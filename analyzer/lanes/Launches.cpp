// Chooses the launches to simulate. A kernel rarely states its group size, and at a size that its
// author never meant, almost any is wrong.
#include "analyzer/lanes/Simulator.h"

#include <algorithm>

namespace lw::lanes {
namespace {

using Size = std::array<int, 3>;

constexpr int MaxLanes = 1024, UsualLanes = 256;
/// Groups below this size rank lower even if they show no fault, since they hardly exercise the
/// code.
constexpr int FewLanes = 16;
constexpr size_t MaxSizes = 24;
/// Mask switches take the bits of an `int`.
constexpr int MaskLanes = 32;

int lanesOf(const Size &size) {
  return Launch{size}.lanes();
}

/// Likeliest first: large and square, with those that only some constant suggests at the end.
std::vector<Size> sizesFor(const Program &program, const Entry &entry) {
  std::array<bool, 3> used{}, usedLocally{};
  std::set<int> extents, constants;
  walk(
      entry.routine->body, [](const Action &) {},
      [&](const Term &term) {
        if (term.kind == Term::Ask &&
            (term.query == Query::LocalId || term.query == Query::GlobalId))
          walk(term.operands[0], [&](const Term &part) {
            if (part.kind != Term::Number || part.number < 0 || part.number > 2)
              return;
            used[part.number] = true;
            usedLocally[part.number] |= term.query == Query::LocalId;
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
  const std::set powers{2, 4, 8, 16, 32, 64, 128, 256};
  addAll(powers, UsualLanes);
  addAll(constants, MaxLanes);
  // A dimension in which the kernel asks only for global ids may have a group size of 1.
  if (std::ranges::count(usedLocally, true) && std::exchange(used, usedLocally) != usedLocally) {
    addAll(extents, MaxLanes);
    addAll(powers, UsualLanes);
  }
  return all;
}

/// Lower is likelier to be what the author meant.
auto misfitOf(const Run &run, const Size &size) {
  return std::tuple(run.leftArray, lanesOf(size) < FewLanes, run.collided, run.readUnset,
                    std::ranges::count_if(run.faults, &Fault::dependsOnSize));
}

/// `run` is of the first group of a large range. This adds the faults of three more: the second
/// group, one with more lanes than the arguments say there are elements, and one with all arguments
/// 0.
void addOtherLaunches(const Program &program, const Entry &entry, const Launch &first, Run &run) {
  Launch later = first, off{first.size};
  Launch ragged{first.size, 0, 1, std::max(first.size[0] * 3 / 4 - 1, 1)};
  later.group = 1;
  for (const Launch &launch : {later, ragged, off})
    for (const Fault &fault : Simulator(program, entry, launch).run().faults)
      if (std::ranges::none_of(run.faults, [&](const Fault &known) { return known.isLike(fault); }))
        run.faults.push_back(fault);
}

std::vector<Fault> faultsOf(const Program &program, const Entry &entry) {
  std::vector<Size> sizes = !entry.isKernel   ? std::vector{Size{MaskLanes, 1, 1}}
                            : entry.groupSize ? std::vector{*entry.groupSize}
                                              : sizesFor(program, entry);
  std::optional<Run> best;
  Size bestSize{};
  for (const Size &size : sizes) {
    if (lanesOf(size) > MaxLanes)
      continue;
    Launch launch{size};
    launch.groups = std::max(launch.groups, UsualLanes / std::ranges::max(size));
    launch.argument = int64_t(launch.groups) * std::ranges::max(size);
    Run run = Simulator(program, entry, launch).run();
    auto isBetter = [&] { return !best || misfitOf(run, size) < misfitOf(*best, bestSize); };
    if (isBetter())
      addOtherLaunches(program, entry, launch, run);
    if (isBetter()) {
      best = run;
      bestSize = size;
    }
    if (misfitOf(*best, bestSize) == misfitOf({}, {FewLanes, 1, 1}))
      break;
  }
  if (best && !entry.groupSize && entry.isKernel && best->leftArray)
    std::erase_if(best->faults, [](const Fault &fault) { return fault.dependsOnSize; });
  return best ? best->faults : std::vector<Fault>();
}

} // namespace

std::vector<Fault> findFaults(const Program &program) {
  std::vector<Fault> faults;
  for (const Entry &entry : program.entries)
    std::ranges::copy(faultsOf(program, entry), std::back_inserter(faults));
  return faults;
}

} // namespace lw::lanes
