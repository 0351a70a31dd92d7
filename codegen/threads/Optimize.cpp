#include "codegen/threads/Optimize.h"
#include "codegen/threads/Replace.h"
#include "transforms/LoopNames.h"
#include "transforms/StepsForPlan.h"
#include "transforms/planner/CostModel.h"
#include "transforms/planner/DevicePlanner.h"

#include <algorithm>

namespace lw {
namespace {

/// Waking OpenMP's threads and waiting for them takes as long as this many statement instances.
constexpr double LaunchCost = 30'000;
/// Below this, setting up tiles and copies does not pay either.
constexpr double MinInstances = 8'000;

/// What the plan does that a compiler would not, in words.
std::vector<std::string> gainsOf(const Plan &plan) {
  std::vector<std::string> gains;
  auto note = [&](bool applies, const char *gain) {
    if (applies && !std::ranges::count(gains, gain))
      gains.emplace_back(gain);
  };
  walk(plan.root, [&](const PlanNode &node) {
    note(node.waveLoops > 0, "wavefronts of tiles");
    note(node.role == PlanNode::WorkItem, "threads");
    note(node.tiling != nullptr, "register tiles");
    note(node.jams, "jammed loops");
  });
  std::vector<PlanPath> paths = pathsOf(plan);
  for (int unit : unitsOf(plan.root)) {
    auto innermost =
        std::find_if(paths[unit].rbegin(), paths[unit].rend(), std::mem_fn(&PlanNode::isLoop));
    const Nodes &loops = plan.units[unit].loops;
    note(gains.empty() && !loops.empty() &&
             !involves((*innermost)->values.at(unit), loops.back()->variable),
         "a new order of loops");
  }
  return gains;
}

double estimatedWork(const Outline &outline) {
  Plan plan = finestPlan(outline.model);
  CostModel cost(outline.model, outline.constraints, plan);
  double total = 0;
  for (int unit : unitsOf(plan.root))
    total += cost.work(unit, plan.units[unit].loops);
  return total;
}

/// `all` gets the steps.
std::vector<Note> explanation(const Outline &outline, const Plan &plan, const Target &target,
                              std::vector<Step> &all) {
  const Model &model = outline.model;
  Span span = model.region.span();
  std::vector<ReasonedStep> steps{
      {outlineStep(model.region), "these loops move into functions of their own"}};
  std::ranges::copy(stepsFor(plan, {model, outline.constraints, target}),
                    std::back_inserter(steps));
  std::vector<Note> notes;
  for (auto &[step, reason] : steps) {
    notes.push_back({span, toString(step) + ": " + reason});
    all.push_back(step);
  }
  std::string text = toString(all);
  for (const Unit &unit : plan.units)
    if (!unit.part && std::ranges::any_of(std::string_view(".,:)"), [&](char after) {
          return text.find(unit.name + after) != std::string::npos;
        }))
      notes.push_back({unit.nodes.front()->span, unit.name + " is here"});
  notes.push_back({span, "to replay: transform --step '" + text + "'"});
  return notes;
}

/// What `explanation` needs of a region, and the number of its remark.
struct Choice {
  std::unique_ptr<Outline> outline;
  VerifiedPlan plan;
  size_t remark;
};

void optimizeRegion(const SourceFile &file, const Region &region, const OptimizeOptions &options,
                    OutlinedFile &output, std::vector<Choice> &choices) {
  auto own = std::make_unique<Outline>(file, region);
  const Outline &outline = *own;
  // Nothing inside would gain either, so this is no Refusal, which would have the parts offered.
  auto leave = [&](const std::string &why) {
    output.result.remarks.push_back(
        {region.span(),
         "this loop is left as it is: " + why + "; --always rewrites it all the same",
         {},
         "optimize"});
  };
  if (!options.always && estimatedWork(outline) < LaunchCost)
    return leave("it has too little work");
  VerifiedPlan plan =
      planForDevice(outline.model, outline.constraints, Device::Threads, options.target);
  std::vector<std::string> gains = gainsOf(plan.plan());
  if (!options.always && gains.empty())
    return leave("no order was found that beats what a compiler does with it");
  Finding remark{
      region.span(),
      "optimized" + (region.function->instance.empty() ? "" : " for " + region.function->instance) +
          (gains.empty() ? "" : " with " + joined(gains, ", ")),
      {},
      "optimize"};
  replaceByCall(file, outline, plan,
                options.always ? Thresholds() : Thresholds{MinInstances, LaunchCost}, output);
  if (options.explain)
    choices.push_back({std::move(own), plan, output.result.remarks.size()});
  output.result.remarks.push_back(remark);
}

} // namespace

Optimized optimize(const SourceFile &file, const std::vector<Region> &code,
                   OptimizeOptions options) {
  options.target.launchCost = options.always ? 0 : LaunchCost;
  OutlinedFile output(file);
  std::vector<Choice> choices;
  output.search(code, "this loop is left as it is", "optimize", [&](const Region &region) {
    optimizeRegion(file, region, options, output, choices);
  });
  // Only now, so that neither a failure nor the time taken can change what is written.
  std::vector<Step> all;
  for (const Choice &choice : choices) {
    Finding &remark = output.result.remarks[choice.remark];
    try {
      std::vector<Step> steps;
      withinBudget(remark.where, [&] {
        remark.notes = explanation(*choice.outline, choice.plan.plan(), options.target, steps);
      });
      std::ranges::copy(steps, std::back_inserter(all));
    } catch (const std::runtime_error &failure) {
      remark.notes = {
          {remark.where, std::string("no steps were found for this plan: ") + failure.what()}};
    }
  }
  return {output.result, all};
}

} // namespace lw
