#include "transforms/StepsForPlan.h"

#include <algorithm>

namespace lw {
namespace {

using Units = std::vector<int>;

std::vector<PlanNode> withoutKernels(const std::vector<PlanNode> &nodes) {
  std::vector<PlanNode> result;
  for (const PlanNode &node : nodes)
    std::ranges::move(node.is<PlanNode::Kernel>() ? withoutKernels(node.children)
                                                  : std::vector{node},
                      std::back_inserter(result));
  return result;
}

/// Takes out the innermost loops that unrolling and jamming `strip` has put in.
std::vector<PlanNode> withoutCopies(const std::vector<PlanNode> &nodes, const Variable *strip) {
  std::vector<PlanNode> result;
  for (const PlanNode &node : nodes) {
    std::vector<PlanNode> inner = withoutCopies(node.children, strip);
    std::ranges::move(
        node.isLoop() && node.header().strip == strip ? inner : std::vector{around(node, inner)},
        std::back_inserter(result));
  }
  return result;
}

/// The loop that a loop over tiles or strips was made from.
PlanNode pointsOf(const PlanNode &tiles) {
  PlanNode loop = around(tiles, {});
  loop.header().values = std::exchange(loop.header().points, {});
  return loop;
}

/// Works from the outside in. At each depth, the loops further out are as in the goal already.
class StepFinder {
public:
  StepFinder(const Plan &goal, const StepContext &context)
      : goal(goal), context(context), plan(finestPlan(context.model)) {}

  std::vector<ReasonedStep> run() {
    if (bundledPlan(context.model).units.size() < plan.units.size())
      emit("bundle", {std::to_string(LongestRunApart)}, {}, "a long body moves as a whole");
    match(goal.root.children, 1);
    return steps;
  }

private:
  /// How one of the present loops becomes a loop of the goal.
  struct Recipe {
    size_t depth = 0;
    bool reverses = false;
    /// By the depth of the loop that is added, in terms of progress.
    std::map<size_t, int64_t> skews;
    int64_t shift = 0;
  };

  void emit(const std::string &name, std::vector<std::string> words, std::vector<StepLoop> loops,
            const std::string &reason) {
    steps.push_back({{name, std::move(loops), std::move(words)}, reason});
    plan = apply(steps.back().step, std::move(plan), context);
    paths = pathsOf(plan);
  }

  /// The present unit that runs the goal's, which may not be split yet.
  int present(int unit) const {
    for (int own : unitsOf(plan.root))
      if (plan.units[own].name == goal.units[unit].name)
        return own;
    return present(goal.units[unit].part->whole);
  }

  /// For the present units of the goal's node, one of the goal's that each runs.
  std::map<int, int> unitsIn(const PlanNode &node) const {
    std::map<int, int> units;
    for (int unit : unitsOf(node))
      units.emplace(present(unit), unit);
    return units;
  }

  StepLoop nameAt(int unit, size_t depth, std::optional<int64_t> number = std::nullopt) const {
    const PlanNode *loop = paths[unit][depth];
    const LoopName &name = loop->header().names.at(unit);
    bool unique = true;
    walk(plan.root, [&](const PlanNode &other) {
      for (int each : !other.isLoop() || other.header().names.empty() ? Units() : unitsOf(other)) {
        const LoopName &theirs = other.header().names.at(each);
        unique &=
            (theirs.counter == name.counter && theirs.suffix == name.suffix) == (&other == loop);
      }
    });
    return {.counter = name.counter,
            .suffix = name.suffix,
            .statement = unique ? "" : plan.units[unit].name,
            .number = number};
  }

  /// The first units of the nodes at `depth` that hold any of `units`, in order.
  Units rootsAt(const std::map<int, int> &units, size_t depth) const {
    Units firsts;
    for (int unit : unitsOf(plan.root))
      if (units.contains(unit) &&
          (firsts.empty() || paths[firsts.back()][depth] != paths[unit][depth]))
        firsts.push_back(unit);
    return firsts;
  }

  /// Gives units with different numbers loops of their own, in the order of the numbers.
  void separate(const std::map<int, int> &numbers, size_t depth) {
    const std::string reason = "these statements do better in loops of their own";
    for (int first : rootsAt(numbers, depth)) {
      const PlanNode &root = *paths[first][depth];
      Units units = unitsOf(root), cuts, starts;
      for (size_t at = 1; at < units.size(); ++at)
        if (numbers.at(units[at]) != numbers.at(units[at - 1]))
          cuts.push_back(units[at]);
      for (size_t at = 1; at < root.children.size(); ++at)
        starts.push_back(unitsOf(root.children[at]).front());
      if (!cuts.empty() && cuts == starts)
        emit("distribute", {}, {nameAt(first, depth)}, reason);
      else
        for (int unit : cuts)
          emit("cut", {plan.units[unit].name}, {plainName(unit, depth)}, reason);
    }
    Units firsts = rootsAt(numbers, depth);
    for (auto at = firsts.begin(); at != firsts.end(); ++at)
      if (auto least = std::ranges::min_element(at, firsts.end(), {},
                                                [&](int unit) { return numbers.at(unit); });
          least != at) {
        emit("move", {plan.units[*least].name, plan.units[*at].name}, {},
             "its results are needed first, or beside its neighbours");
        std::rotate(at, least, least + 1);
      }
  }

  /// For steps that name the statement themselves.
  StepLoop plainName(int unit, size_t depth) const {
    StepLoop name = nameAt(unit, depth);
    name.statement.clear();
    return name;
  }

  void match(const std::vector<PlanNode> &contents, size_t depth) {
    std::vector<PlanNode> nodes = withoutKernels(contents);
    std::map<int, int> numbers;
    for (size_t at = 0; at < nodes.size(); ++at)
      for (auto [own, unit] : unitsIn(nodes[at]))
        numbers[own] = int(at);
    separate(numbers, depth);
    for (const PlanNode &node : nodes) {
      if (node.tiling())
        matchRegisters(node);
      else if (node.isOverStrips())
        matchJam(node, depth);
      else if (node.isWavefront() || node.isOverTiles())
        matchTiles(node, depth);
      else if (node.isLoop())
        matchLoop(node, depth);
    }
  }

  void matchRegisters(const PlanNode &node) {
    const RegisterTiling &tiling = *node.tiling();
    int unit = present(tiling.unit);
    emit("register-tile", {},
         {nameAt(unit, depthOf(unit, tiling.rows.counter), tiling.rows.width),
          nameAt(unit, depthOf(unit, tiling.columns.counter), tiling.columns.width)},
         node.reason);
  }

  size_t depthOf(int unit, const Variable *counter) const {
    return std::ranges::find_if(paths[unit],
                                [&](const PlanNode *node) {
                                  return node->isLoop() && node->header().tileLevel == 0 &&
                                         node->header().names.at(unit).origin &&
                                         node->header().names.at(unit).origin->variable == counter;
                                }) -
           paths[unit].begin();
  }

  int anyUnit(const PlanNode &node) const { return present(unitsOf(node).front()); }

  void matchJam(const PlanNode &strips, size_t depth) {
    establish(pointsOf(strips), unitsIn(strips), depth, true);
    match(withoutCopies(strips.children, strips.header().variable.get()), depth + 1);
    int unit = anyUnit(strips);
    emit("unroll-jam", {},
         {nameAt(unit, depth, strips.header().stride / paths[unit][depth]->header().stride)},
         strips.reason);
  }

  void matchLoop(const PlanNode &loop, size_t depth) {
    establish(loop, unitsIn(loop), depth, false);
    markParallel(loop, depth);
    splitAt(loop, depth);
    match(loop.children, depth + 1);
    if (loop.role() == PlanNode::Vector)
      emit("vectorize", {},
           {nameAt(anyUnit(loop), depth, loop.header().lanes * loop.header().vectors)},
           loop.reason);
  }

  void markParallel(const PlanNode &loop, size_t depth) {
    if (loop.role() == PlanNode::WorkItem)
      emit("parallel", {}, {nameAt(anyUnit(loop), depth)}, "no dependence joins its iterations");
  }

  /// One step makes all the tile loops that follow each other directly.
  void matchTiles(const PlanNode &top, size_t depth) {
    auto samePoints = [units = unitsOf(top)](const PlanNode &a, const PlanNode &b) {
      return std::ranges::all_of(units, [&](int unit) {
        return asConstant(a.header().points.at(unit).sub(b.header().points.at(unit))).has_value();
      });
    };
    std::vector<PlanNode> chain;
    for (std::vector<PlanNode> next = top.header().waveLoops ? withoutKernels(top.children)
                                                             : std::vector{top};
         next.size() == 1 && next[0].isOverTiles() && !next[0].isOverStrips() &&
         (!top.header().waveLoops || chain.size() < top.header().waveLoops) &&
         std::ranges::none_of(
             chain, [&](auto &outer) { return samePoints(outer, next[0]) || splitsAt(outer); });
         next = withoutKernels(chain.back().children))
      chain.push_back(next[0]);

    for (size_t at = 0; at < chain.size(); ++at)
      establish(pointsOf(chain[at]), unitsIn(top), depth + at, true);
    int unit = anyUnit(top);
    std::vector<StepLoop> names;
    std::string reason;
    for (size_t at = 0; at < chain.size(); ++at) {
      names.push_back(nameAt(unit, depth + at,
                             chain[at].header().stride / paths[unit][depth + at]->header().stride));
      if (at == 0 || chain[at].reason != chain[at - 1].reason)
        reason += (at ? "; " : "") + chain[at].reason;
    }
    emit("tile", {}, names, reason);
    if (top.header().waveLoops) {
      for (size_t at = 0; at < chain.size(); ++at)
        names[at] = nameAt(unit, depth + at);
      emit("wavefront", {}, names, top.reason);
      ++depth;
    }
    for (const PlanNode &tiles : chain)
      markParallel(tiles, depth++);
    splitAt(chain.back(), depth - 1);
    match(chain.back().children, depth);
  }

  /// The parts that were split off by comparing with this loop, each after its own whole.
  std::set<int> partsAt(const PlanNode &loop) const {
    std::set<int> parts;
    for (int unit : unitsOf(loop))
      for (; goal.units[unit].part; unit = goal.units[unit].part->whole)
        if (goal.units[unit].part->loop == loop.header().variable.get())
          parts.insert(unit);
    return parts;
  }

  bool splitsAt(const PlanNode &loop) const { return !partsAt(loop).empty(); }

  void splitAt(const PlanNode &loop, size_t depth) {
    for (int part : partsAt(loop))
      if (int unit = present(part); plan.units[unit].name != goal.units[part].name)
        emit("split", {plan.units[unit].name},
             {plainName(unit, depthOf(unit, goal.units[part].part->counter)),
              plainName(unit, depth)},
             "what lies before, at and beyond the pivot has different dependences");
  }

  /// Makes `loop` the one loop at `depth` around the units. Unless it must be `exact`, it may
  /// differ by what the loops further out fix, which changes no order.
  void establish(const PlanNode &loop, const std::map<int, int> &units, size_t depth, bool exact) {
    auto wanted = [&](int unit) { return loop.progress(units.at(unit)); };
    for (size_t at = 0; at < rootsAt(units, depth).size();) {
      int first = rootsAt(units, depth)[at];
      Units inside = unitsOf(*paths[first][depth]);
      // The longest run of statements that one recipe serves.
      std::optional<Recipe> recipe;
      size_t count = inside.size() + 1;
      while (!recipe && --count > 0)
        recipe = findRecipe({inside.begin(), inside.begin() + count}, wanted, depth);
      if (size_t kept = std::max<size_t>(count, 1); kept < inside.size()) {
        emit("cut", {plan.units[inside[kept]].name}, {plainName(inside[kept], depth)},
             "these statements line up with the new loop in different ways");
      } else if (!recipe) {
        wrap(first, loop);
      } else {
        if (!exact && rootsAt(units, depth).size() == 1) {
          std::erase_if(recipe->skews, [&](auto &skew) { return skew.first < depth; });
          recipe->shift = 0;
        }
        follow(*recipe, first, depth, loop);
        ++at;
      }
    }
    std::vector<StepLoop> names;
    for (int first : rootsAt(units, depth))
      names.push_back(nameAt(first, depth));
    if (names.size() > 1)
      emit("fuse", {}, names, "these statements share the loop in the new order");
  }

  void wrap(int unit, const PlanNode &loop) {
    auto isWrapped = [&](const PlanNode *node) {
      return node->isLoop() && !node->header().names.at(unit).origin;
    };
    if (std::ranges::count_if(paths[unit], isWrapped) > 12)
      throw unknown(plan.units[unit].nodes.front()->span,
                    "no steps lead to this statement's new order");
    std::string name = loop.header().origin ? counterOf(loop.header().origin) : "once";
    while (std::ranges::any_of(paths[unit], [&](auto *node) {
      return node->isLoop() && node->header().names.at(unit).counter == name;
    }))
      name += "_";
    emit("wrap", {plan.units[unit].name, name}, {},
         "it runs in one iteration of a loop that it is not in");
  }

  std::string counterOf(const Node *origin) const {
    std::string counter = "once";
    walk(plan.root, [&](const PlanNode &node) {
      if (!node.isLoop())
        return;
      for (auto &[unit, name] : node.header().names)
        if (name.origin == origin)
          counter = name.counter;
    });
    return counter;
  }

  std::optional<Recipe> findRecipe(const Units &units,
                                   const std::function<isl::pw_aff(int)> &wanted,
                                   size_t depth) const {
    int first = units.front();
    PlanPath shared = paths[first];
    for (int unit : units)
      shared.erase(std::ranges::mismatch(shared, paths[unit]).in1, shared.end());
    auto isPoints = [&](size_t at) {
      return shared[at]->isLoop() && shared[at]->header().tileLevel == 0;
    };
    // The counter that it was made for, and that counter's depth in the source.
    auto sourceOf = [&](size_t at) { return shared[at]->header().names.at(first).origin; };
    auto rank = [&](const Recipe &recipe) {
      const Nodes &loops = plan.units[first].loops;
      const Node *source = sourceOf(recipe.depth);
      return std::tuple(!source, loops.begin() - std::ranges::find(loops, source),
                        recipe.skews.size());
    };
    std::optional<Recipe> best;
    for (size_t at = depth; at < shared.size(); ++at)
      for (bool reverses : {false, true}) {
        if (!isPoints(at) || (reverses && !sourceOf(at)))
          continue;
        Recipe recipe{at, reverses};
        auto rest = [&](int unit) {
          isl::pw_aff left = wanted(unit).sub(shared[at]->progress(unit).scale(reverses ? -1 : 1));
          for (auto [other, factor] : recipe.skews)
            left = left.sub(shared[other]->header().values.at(unit).scale(factor));
          return left;
        };
        // A loop is skewed only by others, so removing their counters one by one comes to an end.
        for (size_t round = 0; round < shared.size() && !asConstant(rest(first)); ++round)
          for (size_t other = shared.size(); other-- > 1;)
            if (other != at && isPoints(other) && sourceOf(other) &&
                (sourceOf(at) || other < depth)) {
              const Variable *counter = sourceOf(other)->variable;
              recipe.skews[other] +=
                  coefficientOf(rest(first), counter) *
                  coefficientOf(shared[other]->header().values.at(first), counter);
            }
        std::erase_if(recipe.skews, [](auto &skew) { return skew.second == 0; });
        std::optional<int64_t> shift = asConstant(rest(first));
        if (!shift ||
            !std::ranges::all_of(units, [&](int unit) { return asConstant(rest(unit)) == shift; }))
          continue;
        recipe.shift = *shift;
        if (!best || rank(recipe) < rank(*best))
          best = recipe;
      }
    return best;
  }

  void follow(const Recipe &recipe, int unit, size_t depth, const PlanNode &loop) {
    const std::string linedUp = "no dependence then runs backwards along it";
    if (recipe.reverses)
      emit("reverse", {}, {nameAt(unit, recipe.depth)},
           "it runs the same way as the loop that it becomes");
    int64_t sign = paths[unit][recipe.depth]->header().falling ? -1 : 1;
    for (auto [other, factor] : recipe.skews)
      emit("skew", {}, {nameAt(unit, recipe.depth), nameAt(unit, other, sign * factor)}, linedUp);
    if (recipe.shift)
      emit("shift", {}, {nameAt(unit, recipe.depth, sign * recipe.shift)}, linedUp);
    if (recipe.depth == depth)
      return;
    std::vector<StepLoop> order{nameAt(unit, recipe.depth)};
    for (size_t at = depth; at < recipe.depth; ++at)
      order.push_back(nameAt(unit, at));
    emit(order.size() == 2 ? "interchange" : "permute", {}, order,
         loop.reason.empty() ? "the loop that walks along memory goes further in"
                             : "it goes further out: " + loop.reason);
  }

  const Plan &goal;
  const StepContext &context;
  Plan plan;
  std::vector<PlanPath> paths = pathsOf(plan);
  std::vector<ReasonedStep> steps;
};

} // namespace

std::vector<ReasonedStep> stepsFor(const Plan &goal, const StepContext &context) {
  return StepFinder(goal, context).run();
}

} // namespace lw
