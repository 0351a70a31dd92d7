#include "transforms/ApplySteps.h"
#include "analyzer/Vectors.h"
#include "analyzer/normalize/Normalize.h"
#include "transforms/LoopNames.h"
#include "transforms/planner/DevicePlanner.h"

#include <algorithm>

namespace lw {
namespace {

/// Each round raises one factor.
constexpr int MaxSkewRounds = 48;

/// How much of each outer loop's progress is added to each inner loop's, by (inner, outer).
using SkewFactors = std::map<std::pair<const Node *, const Node *>, int64_t>;

/// Inner loops go first, so that each factor applies to an unskewed counter.
std::vector<Step> stepsFor(const Function &function, const SkewFactors &factors) {
  std::vector<Step> skews;
  for (auto &[loops, factor] : factors) {
    auto [inner, outer] = loops;
    skews.push_back({"skew", {nameOf(function, inner), nameOf(function, outer)}});
    skews.back().loops[1].number = skewFactor(inner, outer, factor);
  }
  std::ranges::sort(skews, std::greater(), [](const Step &skew) {
    return std::pair(skew.loops[0].origin->span.begin, skew.loops[1].origin->span.begin);
  });
  return skews;
}

/// Raises one factor, so that the offending pairs that lie nearest in the outermost loop that
/// carries any have no negative distance in one more loop. False if no factor is enough.
bool skewPast(const Model &model, const Dependence &dependence, SkewFactors &factors) {
  Nodes loops = sharedLoops(model, dependence);
  std::vector<isl::id> names = coordinates(loops.size());
  isl::set distances = bindCoordinates(distancesOf(model, dependence));
  for (size_t carrier = 0; carrier < loops.size(); ++carrier) {
    isl::pw_aff along = named(names[carrier]);
    isl::set carried = distances.intersect(along.gt_set(constant(0)));
    distances = distances.intersect(along.eq_set(constant(0)));
    for (size_t inner = carrier + 1; inner < loops.size(); ++inner) {
      isl::pw_aff skewed = named(names[inner]);
      for (size_t outer = carrier; outer < inner; ++outer)
        if (auto found = factors.find({loops[inner], loops[outer]}); found != factors.end())
          skewed = skewed.add(named(names[outer]).scale(found->second));
      isl::set backwards = carried.intersect(skewed.lt_set(constant(0)));
      if (backwards.is_empty())
        continue;
      int64_t nearest = *constantBounds(along, backwards).lowest;
      std::optional<int64_t> worst =
          constantBounds(skewed, backwards.intersect(along.eq_set(constant(nearest)))).lowest;
      if (!worst)
        return false;
      int64_t &factor = factors[{loops[inner], loops[carrier]}];
      factor += (-*worst + nearest - 1) / nearest;
      return factor <= 1 << 20;
    }
  }
  return false;
}

std::vector<Step> findShift(const Model &model, const Constraints &constraints,
                            std::vector<Step> steps, StepLoop later) {
  constexpr int MaxShift = 8;
  if (!later.suffix.empty())
    return {};
  steps.insert(steps.begin(), {"shift"});
  for (int amount = 1; amount <= MaxShift; ++amount) {
    later.number = amount * later.origin->step;
    steps.front().loops = {later};
    if (std::holds_alternative<LegalPlan>(applySteps(model, constraints, steps)))
      return {steps.front()};
  }
  return {};
}

/// Unrolling and jamming reaches through all loops inside `loop`, and distribution through those
/// that are all of a body, to the `bodies` that it takes apart.
void addInnerLoops(const Model &model, const Node *loop, bool distributes, Nodes &open,
                   Nodes &bodies) {
  if (distributes)
    bodies.push_back(loop);
  for (const Node *child : loop->children)
    if (child->kind == Node::Loop && !model.dataTests.contains(child) &&
        (!distributes || loop->children.size() == 1)) {
      open.push_back(child);
      addInnerLoops(model, child, distributes, open, bodies);
    }
}

} // namespace

Plan planAfterOutlining(const StepContext &context, const std::vector<Step> &steps) {
  Plan plan = finestPlan(context.model);
  if (plan.units.empty())
    throw unknown(context.model.region.span(), "the loop has no statement");
  for (const Step &step : steps) {
    if (step.name == "bundle" && (&step == steps.data() || ((&step)[-1].name != "outline" &&
                                                            (&step)[-1].name != "privatize")))
      throw UsageError(toString(step) + " must come right after outline(LINE)");
    plan = apply(step, std::move(plan), context);
  }
  plan.root.children = cutIntoKernels(std::move(plan.root.children));
  return plan;
}

Plan planAfter(const Model &model, const Constraints &constraints, const std::vector<Step> &steps) {
  Nodes named, distributed;
  for (const Step &step : steps)
    for (const StepLoop &loop : step.loops) {
      named.push_back(loop.origin);
      if (step.name == "unroll-jam" || step.name == "distribute")
        addInnerLoops(model, loop.origin, step.name == "distribute", named, distributed);
    }
  for (const Node *loop : named)
    for (const Node *around = loop; model.reach.contains(around); around = around->parent) {
      if (model.dataTests.contains(around) && model.loops.size() == 1)
        throw unknown(headOf(*around), "this loop's bounds are not affine in unchanging sizes; "
                                       "compute how often it runs ahead of it");
      if (model.dataTests.contains(around))
        throw unknown(
            headOf(*around),
            std::string(around->kind == Node::If
                            ? "this condition on data stands between the loops"
                            : "this loop's bounds are not affine in the loops around it") +
                "; the loops on either side can be transformed by themselves");
      if (around->indivisible)
        throw unknown(around->span, "a swap of pointers, a 'continue' or a call ties this code "
                                    "together; the loops inside can be transformed by themselves");
    }
  auto reached = [&](const Node *loop) {
    return std::ranges::any_of(named, [&](const Node *inner) { return encloses(loop, inner); });
  };
  Plan plan = originalPlan(model, reached, [&](const Node *node) {
    return std::ranges::count(distributed, node->parent) && node->kind != Node::If &&
           !node->inHeader;
  });
  for (const Step &step : steps)
    plan = apply(step, std::move(plan), {model, constraints});
  return plan;
}

std::variant<LegalPlan, Violation> checkOnText(const Model &model, const Constraints &constraints,
                                               Plan plan) {
  auto verdict = checkLegality(model, constraints, std::move(plan));
  if (auto *legal = std::get_if<LegalPlan>(&verdict))
    for (size_t at = 0; at < constraints.privates.size(); ++at)
      if (!legal->placements()[at].expansions.empty() && constraints.privates[at].variable->root)
        return Violation{.kind = Violation::NoStorage, .value = &constraints.privates[at]};
  return verdict;
}

std::variant<LegalPlan, Violation> applySteps(const Model &model, const Constraints &constraints,
                                              const std::vector<Step> &steps) {
  return checkOnText(model, constraints, planAfter(model, constraints, steps));
}

std::vector<Step> stepsOnCopies(const Model &model, std::vector<Step> steps) {
  for (Step &step : steps)
    for (StepLoop &loop : step.loops)
      loop.origin = copyOf(model.region, loop.origin);
  return steps;
}

int64_t skewFactor(const Node *inner, const Node *outer, int64_t times) {
  return (inner->step > 0) == (outer->step > 0) ? times : -times;
}

std::vector<Step> findRemedy(const Model &model, const Constraints &constraints,
                             const std::vector<Step> &steps) {
  if (auto fusion = std::ranges::find(steps, "fuse", &Step::name); fusion != steps.end())
    return findShift(model, constraints, steps, fusion->loops.back());
  SkewFactors factors;
  for (int round = 0; round < MaxSkewRounds; ++round) {
    std::vector<Step> skews = stepsFor(*model.region.function, factors), all = skews;
    all.insert(all.end(), steps.begin(), steps.end());
    for (const Step &skew : skews)
      for (const Node *around = skew.loops[0].origin; model.reach.contains(around);
           around = around->parent)
        if (around->indivisible)
          return {};
    auto verdict = applySteps(model, constraints, all);
    const auto *violation = std::get_if<Violation>(&verdict);
    if (!violation)
      return skews;
    if (violation->kind != Violation::Reversed || !violation->dependence->exact ||
        !skewPast(model, *violation->dependence, factors))
      break;
    for (auto &[loops, factor] : factors)
      if (!loops.first->isLoop ||
          std::ranges::any_of(model.dataTests, [&](auto *t) { return encloses(t, loops.first); }))
        return {};
  }
  return {};
}

} // namespace lw
