#include "transforms/planner/Band.h"

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

constexpr size_t MaxLevels = 4;
constexpr int64_t MaxSkew = 4;
/// A longer distance comes from the size of an array, not from a neighbourhood.
constexpr int64_t MaxShift = 16;

/// How much of each earlier level's counter is added.
using Skews = std::vector<int64_t>;

/// For `levels` earlier levels, the smallest first.
std::vector<Skews> allSkews(size_t levels) {
  std::vector<Skews> all{{}};
  for (size_t level = 0; level < levels; ++level)
    for (Skews shorter : std::exchange(all, {})) {
      for (shorter.push_back(0); shorter.back() <= MaxSkew; ++shorter.back())
        all.push_back(shorter);
    }
  std::ranges::stable_sort(all, {},
                           [](const Skews &each) { return std::reduce(each.begin(), each.end()); });
  return all;
}

/// A unit with no loop at some level stands at 0 there.
isl::pw_aff progressAt(const Node *loop) {
  return loop ? progressOf(loop) : constant(0);
}

class BandFinder {
public:
  explicit BandFinder(const Group &group) : group(group), lead(group.heaviest()) {
    // Each unit comes after one that it has a dependence with, so that bad choices show early.
    order = {lead};
    for (size_t at = 0; order.size() < group.units().size(); ++at)
      for (int unit : group.units())
        if (!std::ranges::count(order, unit) &&
            (at >= order.size() || group.dependences().contains({unit, order[at]}) ||
             group.dependences().contains({order[at], unit})))
          order.push_back(unit);
  }

  std::vector<PlanNode> find(bool diagonal) {
    std::vector<PlanNode> band;
    Nodes loops = group.freeLoops(lead);
    while (band.size() < std::min(loops.size(), MaxLevels) &&
           std::abs(loops[band.size()]->step) == 1) {
      std::optional<PlanNode> next = nextLevel(loops[band.size()], false);
      if (!next)
        break;
      band.push_back(*next);
    }
    if (diagonal && band.size() >= 2) {
      levels.pop_back();
      band.back() = nextLevel(loops[band.size() - 1], true).value_or(band.back());
    }
    return band;
  }

private:
  using Edge = std::pair<int, int>;

  std::optional<PlanNode> nextLevel(const Node *loop, bool diagonal) {
    distances.clear();
    steps = 0;
    for (const Skews &candidate : allSkews(levels.size())) {
      skews = candidate;
      choice = {{lead, loop}};
      least.clear();
      if (fits(lead) && (!diagonal || isDiagonal()) && extend(1)) {
        PlanNode result = header(loop);
        levels.push_back(choice);
        return result;
      }
    }
    return std::nullopt;
  }

  /// Sink less source at each level so far, in the names of `coordinates`.
  const isl::set &distancesOf(Edge edge) {
    std::tuple key(edge, choice.at(edge.first), choice.at(edge.second));
    if (auto found = distances.find(key); found != distances.end())
      return found->second;
    auto position = [&](int unit) {
      std::vector<isl::pw_aff> values;
      values.reserve(levels.size() + 1);
      for (const LoopChoice &level : levels)
        values.push_back(progressAt(level.at(unit)));
      values.push_back(progressAt(choice.at(unit)));
      return group.imageOf(unit, values);
    };
    isl::set all = group.dependences()
                       .at(edge)
                       .apply_domain(position(edge.first))
                       .apply_range(position(edge.second))
                       .deltas();
    return distances.emplace(key, bindCoordinates(all.project_out_all_params().coalesce()))
        .first->second;
  }

  isl::pw_aff skewedDistance() const {
    std::vector<isl::id> names = coordinates(levels.size() + 1);
    isl::pw_aff sum = named(names.back());
    for (size_t level = 0; level < skews.size(); ++level)
      sum = sum.add(named(names[level]).scale(skews[level]));
    return sum;
  }

  /// Nothing where no shift could make up for it.
  std::optional<int64_t> leastDistance(Edge edge) {
    if (!group.dependences().contains(edge))
      return INT32_MAX;
    auto [known, fresh] = least.try_emplace({edge, choice.at(edge.first), choice.at(edge.second)});
    if (fresh)
      if (auto low = constantBounds(skewedDistance(), distancesOf(edge)).lowest; low >= -MaxShift)
        known->second = low;
    return known->second;
  }

  bool isDiagonal() {
    if (!group.dependences().contains({lead, lead}))
      return true;
    std::vector<isl::id> names = coordinates(levels.size());
    isl::set carried = distancesOf({lead, lead}).intersect(named(names.back()).gt_set(constant(0)));
    for (size_t level = 0; level + 1 < names.size(); ++level)
      carried = carried.intersect(named(names[level]).eq_set(constant(0)));
    return carried.is_disjoint(skewedDistance().le_set(constant(0)));
  }

  /// Whether the unit's counter agrees with those chosen before it, leaving their `shifts`.
  bool fits(int unit) {
    if (!group.keepsTies(choice, unit))
      return false;
    shifts.clear();
    // The longest paths, which settle within a round for each unit unless a cycle gains.
    for (size_t round = 0; round <= choice.size(); ++round) {
      bool changed = false;
      for (auto [from, ours] : choice)
        for (auto [to, theirs] : choice) {
          std::optional<int64_t> distance = leastDistance({from, to});
          if (!distance)
            return false;
          if (int64_t needed =
                  shifts[from] - std::min(*distance, areTied(from, to) ? 0 : *distance);
              shifts[to] < needed) {
            shifts[to] = needed;
            changed = true;
          }
        }
      if (!changed)
        return true;
    }
    return false;
  }

  bool areTied(int a, int b) const {
    return std::ranges::any_of(group.ties(), [&](const Group::Tie &tie) {
      return std::ranges::count(tie.units, a) && std::ranges::count(tie.units, b);
    });
  }

  bool extend(size_t at) {
    if (at == order.size())
      return true;
    int unit = order[at];
    Nodes options = group.planning().original.units[unit].loops, free = group.freeLoops(unit);
    const Node *leading = choice.at(lead);
    std::erase_if(options, [](const Node *loop) { return std::abs(loop->step) != 1; });
    options.push_back(nullptr);
    std::ranges::stable_sort(options, std::greater(), [&](const Node *loop) {
      bool used = std::ranges::any_of(levels, [&](auto &level) { return level.at(unit) == loop; });
      bool fresh = !used && std::ranges::count(free, loop);
      return std::tuple(loop == leading, fresh,
                        fresh && loop->variable->name == leading->variable->name, !loop);
    });
    for (const Node *option : options) {
      choice[unit] = option;
      if (++steps < MaxSearchSteps && fits(unit) && extend(at + 1))
        return true;
    }
    choice.erase(unit);
    return false;
  }

  PlanNode header(const Node *leading) const {
    PlanNode loop = loopNode(leading->variable->name, {});
    loop.header().origin = leading;
    loop.header().falling = leading->step < 0;
    for (auto [unit, own] : choice) {
      isl::pw_aff progress = progressAt(own).add_constant(shifts.at(unit));
      for (size_t level = 0; level < skews.size(); ++level)
        progress = progress.add(progressAt(levels[level].at(unit)).scale(skews[level]));
      loop.header().values.emplace(unit, loop.header().falling ? progress.neg() : progress);
    }
    return loop;
  }

  const Group &group;
  int lead;
  std::vector<int> order;
  std::vector<LoopChoice> levels;

  // The level that is being tried.
  LoopChoice choice;
  Skews skews;
  std::map<int, int64_t> shifts;
  int steps = 0;
  using Key = std::tuple<Edge, const Node *, const Node *>;
  std::map<Key, isl::set> distances;
  std::map<Key, std::optional<int64_t>> least;
};

} // namespace

std::vector<PlanNode> permutableBand(const Group &group, bool diagonal) {
  return BandFinder(group).find(diagonal);
}

} // namespace lw
