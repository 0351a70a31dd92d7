// `optimize`: plans each region for the CPU's threads and vectors, and writes it as C.
#include "analyzer/Regions.h"
#include "ir/ExprPrinter.h"
#include "pipeline/Outline.h"
#include "pipeline/Payoff.h"
#include "pipeline/Rewrite.h"
#include "pipeline/Search.h"
#include "polyhedral/IslExprs.h"
#include "polyhedral/NodeSafety.h"
#include "polyhedral/Remembered.h"
#include "polyhedral/Solver.h"
#include "transforms/LoopNames.h"
#include "transforms/StepsForPlan.h"
#include "transforms/planner/CostModel.h"
#include "transforms/planner/Timing.h"

#include <algorithm>

namespace lw {
namespace {

/// The planner leaves a loop with fewer statement instances, at its guessed sizes, without threads.
constexpr double LaunchCost = 30'000;

/// What the plan does that a compiler would not, in words.
std::vector<std::string> gainsOf(const Prepared &nest, const Plan &plan) {
  std::vector<std::string> gains;
  auto note = [&](bool applies, const char *gain) {
    if (applies && !std::ranges::count(gains, gain))
      gains.emplace_back(gain);
  };
  walk(plan.root, [&](const PlanNode &node) {
    note(node.isWavefront(), "wavefronts of tiles");
    note(node.role() == PlanNode::WorkItem && !nest.model().region.resolution->inTeam, "threads");
    note(node.tiling() != nullptr, "register tiles");
    note(node.isOverStrips(), "jammed loops");
    note(node.role() == PlanNode::Vector &&
             needsMasks(nest.model(), nest.constraints, plan, unitsOf(node)),
         "masked vectors");
  });
  CostModel cost(nest.model(), nest.constraints, plan);
  for (int index = 0; index < int(nest.model().statements.size()); ++index)
    note(cost.isExtremeAlongMemory(index), "extremes in vectors");
  std::vector<PlanPath> paths = pathsOf(plan);
  for (int unit : unitsOf(plan.root)) {
    auto innermost =
        std::find_if(paths[unit].rbegin(), paths[unit].rend(), std::mem_fn(&PlanNode::isLoop));
    const Nodes &loops = plan.units[unit].loops;
    note(gains.empty() && !loops.empty() &&
             !involves((*innermost)->header().values.at(unit), loops.back()->variable),
         "a new order of loops");
  }
  return gains;
}

bool hasWavefront(const Plan &plan) {
  bool found = false;
  walk(plan.root, [&](const PlanNode &node) { found |= node.isWavefront(); });
  return found;
}

/// Whether one loop of the plan runs statements of several of the region's nests or calls.
bool fusesParts(const Model &model, const Plan &plan) {
  bool found = false;
  walk(plan.root, [&](const PlanNode &node) {
    std::set<const Node *> parts;
    for (int unit : node.isLoop() ? unitsOf(node) : std::vector<int>())
      for (const Node *part : model.region.nodes)
        if (!plan.units[unit].loops.empty() && encloses(part, plan.units[unit].nodes.front()))
          parts.insert(part);
    found |= parts.size() > 1;
  });
  return found;
}

/// In nanoseconds, at the guessed sizes. This needs no dependences, and errs on the long side.
double roughTime(const Model &model) {
  Plan plan = finestPlan(model);
  CostModel cost(model, {}, plan);
  double total = 0;
  for (const Statement &statement : model.statements) {
    double time = cost.nanoseconds(statement);
    for (const Node *loop : statement.loops)
      time *= cost.trips(loop);
    total += time;
  }
  return total;
}

/// What keeps the outermost loop in its order, in words; empty if nothing does.
std::string whatOrders(const Prepared &nest) {
  const Model &model = nest.model();
  for (bool exact : {false, true})
    for (const Dependence &dependence : nest.constraints.dependences) {
      const Reference &source = model.references[dependence.source],
                      &sink = model.references[dependence.sink];
      const Statement &from = model.statementOf(source), &to = model.statementOf(sink);
      if ((source.affine() && sink.affine()) != exact || sharedDepth(from.loops, to.loops) == 0 ||
          remembered::isSubset(dependence.pairs, sameIterations(from, to, 1)))
        continue;
      const Expr &culprit = *(source.affine() ? sink : source).expr;
      if (!exact)
        return ", since the subscript of " +
               (culprit.text.empty() ? "'" + culprit.variable->name + "'" : culprit.text) +
               " is not affine and so iterations may meet there";
      return ", since iterations depend on each other through '" + culprit.variable->name + "'";
    }
  return "";
}

/// The statements that the steps name.
std::set<std::string> statementsIn(const std::vector<Step> &steps) {
  std::set<std::string> names;
  auto add = [&](const std::string &name) { names.insert(name.substr(0, name.find('.'))); };
  for (const Step &step : steps) {
    std::ranges::for_each(step.words, add);
    std::ranges::for_each(step.loops, add, &StepLoop::statement);
  }
  return names;
}

/// `all` gets the steps.
std::vector<Note> explanation(const Prepared &nest, const Plan &plan, const Target &target,
                              const std::vector<std::string> &privatized, std::vector<Step> &all) {
  const Model &model = nest.model();
  Span span = model.region.span();
  std::vector<ReasonedStep> steps{
      {outlineStep(model.region), "these loops move into functions of their own"}};
  if (!privatized.empty())
    steps.push_back({{.name = "privatize", .words = privatized},
                     "iterations share these only as work space or accumulators"});
  std::ranges::copy(stepsFor(plan, {model, nest.constraints, target}), std::back_inserter(steps));
  std::vector<Note> notes;
  for (auto &[step, reason] : steps) {
    notes.push_back({span, toString(step) + ": " + reason});
    all.push_back(step);
  }
  std::set<std::string> named = statementsIn(all);
  for (const Unit &unit : plan.units)
    if (!unit.part && named.contains(unit.name))
      notes.push_back({unit.nodes.front()->span, unit.name + " is here"});
  notes.push_back({span, "to replay: transform --step '" + toString(all) + "'"});
  return notes;
}

class Optimizer {
public:
  Optimizer(const SourceFile &file, const RewriteRequest &request, const StageLog &log)
      : file(file), request(request), log(log), target(request.target), output(file),
        search(file, "optimize", "this loop is left as it is") {
    target.launchCost = request.always ? 0 : LaunchCost;
    target.hasMasks = true;
  }

  Rewrite run(const std::vector<Region> &code) {
    search.run(code, true, [&](const Region &region) { optimizeRegion(region); });
    // Only now, so that explaining cannot change what is written.
    std::vector<Step> steps = explainChoices();
    return {.edits = output.edits,
            .messages = search.messages(),
            .remarks = search.remarks,
            .steps = steps};
  }

private:
  struct Choice {
    Prepared nest;
    LegalPlan plan;
    /// The predicted speed-up.
    double gain;
    /// What was made private to that end.
    std::vector<std::string> privatized;
    /// Of the sizes, or null: whether that pays.
    ExprPtr repaysStorage;
    /// The nest without private storage, whose model owns the derived sizes in that test.
    std::unique_ptr<NestAnalysis> before;
    /// Its index, once there is one.
    size_t remark = 0;
  };

  Choice planned(Prepared nest) const {
    LegalPlan plan = choosePlan(nest, Device::Threads, target, log);
    CostModel cost(nest.model(), nest.constraints, plan.plan());
    Timing timing(nest.model(), nest.constraints, cost, target);
    double gain =
        timing.gainOf(plan.plan(), nest.model().region.resolution->inTeam ? 1 : ThreadGain);
    gain = 1 / (1 / gain + shareOfExitScan(nest.model(), timing));
    return {std::move(nest), plan, gain};
  }

  /// The nest as it is, or with private storage if that is predicted to be faster.
  Choice choose(Prepared nest) const {
    Choice plain = planned(std::move(nest));
    bool usesRegisters = false;
    walk(plain.plan.plan().root,
         [&](const PlanNode &node) { usesRegisters |= node.tiling() != nullptr; });
    std::optional<PrivateNest> other =
        usesRegisters ? std::nullopt
                      : withPrivateStorage(plain.nest, request.rules == FloatingPoint::Fast, log);
    if (!other)
      return plain;
    Choice freed = planned(std::move(other->nest));
    freed.privatized = other->names;
    if (!request.always) {
      const Model &model = plain.nest.model();
      CostModel cost(model, plain.nest.constraints, plain.plan.plan());
      freed.repaysStorage = repaysPrivateStorage(
          model, Timing(model, plain.nest.constraints, cost, target), other->leastPerIteration);
    }
    if (freed.gain < plain.gain && !hasWavefront(plain.plan.plan()))
      return plain;
    freed.before = std::move(plain.nest.analysis);
    return freed;
  }

  void optimizeRegion(const Region &region) {
    std::unique_ptr<NestAnalysis> simplified = simplifyForThreads(file, region, log);
    std::optional<LoopPragma> pragma = pragmaOf(file, region);
    if (!request.always && roughTime(simplified->model()) < LeastForRewrite)
      return leave(region, "it has too little work");
    Choice choice = choose(prepare(std::move(simplified), log));
    const Prepared &nest = choice.nest;
    const Model &model = nest.model();
    const LegalPlan &plan = choice.plan;
    std::vector<std::string> gains = gainsOf(nest, plan.plan());
    if (isRunOfCalls(region)) {
      if (!fusesParts(model, plan.plan()))
        throw unknown(region.span(), "no order was found that fuses these calls");
      gains.insert(gains.begin(), "fused calls");
    }
    Thresholds least;
    if (!request.always) {
      CostModel cost(model, nest.constraints, plan.plan());
      Timing timing(model, nest.constraints, cost, target);
      bool onlyThreads = gainsOf(nest, plan.plan()) == std::vector<std::string>{"threads"};
      if (const Node *exit = costlySearch(model, timing))
        throw unknown(exit->obstacle.where,
                      exit->obstacle.message + ", and testing for that ahead would cost too much");
      bool hasThreads =
          pragma && pragma->treatment == LoopPragma::Replaced && pragma->condition.empty();
      if (hasThreads
              ? choice.gain < LeastGain * ThreadGain
              : model.region.resolution->inTeam && (gains.empty() || choice.gain < LeastGain))
        return leave(region, "no order was found that beats the threads of its pragma");
      if (gains.empty() || choice.gain < LeastGain)
        return leave(region, "no order was found that beats what a compiler does with it" +
                                 whatOrders(nest));
      least = thresholdsOf(nest, plan.plan(), timing, onlyThreads);
      least.worthwhile = both(least.worthwhile, choice.repaysStorage);
      if (timing.totalOf(timing.ofOriginal()) < (onlyThreads ? LeastForThreads : LeastForRewrite) ||
          isLiteral(least.worthwhile, 0))
        return leave(region, "it has too little work");
    }
    Outlined outlined = writeForThreads(file, nest, plan, least, target, output, log);
    checkGrowth(nest.model(), outlined);
    output.add(region, outlined);

    const std::string &instance = region.function->instance;
    choice.remark =
        search.say(region.span(), "optimized" + (instance.empty() ? "" : " for " + instance) +
                                      (gains.empty() ? "" : " with " + joined(gains, ", ")));
    if (request.explain && !isRunOfCalls(region))
      choices.push_back(std::move(choice));
  }

  /// Nothing inside would gain either, so this is no Refusal, which would have the parts offered.
  void leave(const Region &region, const std::string &why) {
    if (isRunOfCalls(region))
      throw unknown(region.span(), why);
    search.leave(region.span(), why + "; --always rewrites it all the same");
  }

  std::vector<Step> explainChoices() {
    std::vector<Step> all;
    for (const Choice &choice : choices) {
      Finding &remark = search.remarks[choice.remark];
      try {
        std::vector<Step> steps;
        withinBudget(remark.where, [&] {
          remark.notes =
              explanation(choice.nest, choice.plan.plan(), target, choice.privatized, steps);
        });
        std::ranges::copy(steps, std::back_inserter(all));
      } catch (const std::runtime_error &failure) {
        remark.notes = {
            {remark.where, std::string("no steps were found for this plan: ") + failure.what()}};
      }
    }
    return all;
  }

  const SourceFile &file;
  const RewriteRequest &request;
  const StageLog &log;
  Target target;
  OutlinedFile output;
  Search search;
  std::vector<Choice> choices;
};

} // namespace

Rewrite optimize(const SourceFile &file, const std::vector<Region> &code,
                 const RewriteRequest &request, const StageLog &log) {
  return Optimizer(file, request, log).run(code);
}

} // namespace lw
