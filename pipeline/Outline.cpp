#include "pipeline/Outline.h"
#include "analyzer/normalize/Normalize.h"
#include "codegen/Definitions.h"
#include "ir/TreePrinter.h"
#include "polyhedral/ModelPrinter.h"
#include "transforms/InPlace.h"
#include "transforms/LastValues.h"
#include "transforms/Privatize.h"
#include "transforms/Simplify.h"
#include "transforms/planner/DevicePlanner.h"

#include <cstdlib>

namespace lw {
namespace {

/// New text may be this many times as long as the nest with its callees, which counts as at least
/// `LeastNestBytes`: register tiles take the same room for the shortest nest.
constexpr size_t MaxGrowth = 20, LeastNestBytes = 4 << 10;

std::unique_ptr<NestAnalysis> analysisOf(const Region &region) {
  return std::make_unique<NestAnalysis>(region, false,
                                        ModelOptions{.flags = FlagTests::FewAreExact});
}

/// For a region that a pass has changed.
Prepared reanalysed(const Region &changed) {
  Prepared nest{analysisOf(changed)};
  nest.constraints = constraintsOf(nest.model(), nest.analysis->dependences(), Renaming::Yes, true);
  return nest;
}

void show(const Prepared &nest, const StageLog &log) {
  log.show(Stage::Prepared, nest.model().region);
  log.show(nest.model());
  log.show(nest.model(), nest.constraints);
}

/// Threads that start from the identity and merge at the end must give what one pass does.
void checkReductions(const Model &model, const LoopPragma &pragma) {
  for (auto &[name, operation] : pragma.reductions) {
    auto variable = std::ranges::find(model.usage.assigned, name, &Variable::name);
    std::optional<Reduction> found = variable == model.usage.assigned.end()
                                         ? std::nullopt
                                         : reductionOf(model, *variable, false);
    if (!found || found->merging == Reduction::Inexact || operation != nameOf(found->operation) ||
        operation == "&&" || operation == "||")
      throw unknown(pragma.where,
                    "a rewrite would not keep how this pragma's threads combine '" + name + "'");
  }
}

void reportPlannerBug(const Model &model, const std::string &what) {
  if (std::getenv("LOOPWRIGHT_STRICT_PLANS"))
    throw std::logic_error("the plan for line " + std::to_string(model.region.span().line) +
                           " is " + what);
}

} // namespace

std::unique_ptr<NestAnalysis> simplify(const SourceFile &file, const Region &region,
                                       const StageLog &log,
                                       const std::optional<LoopPragma> &pragma) {
  log.show(Stage::Tree, region);
  Region normalized = normalize(region);
  log.show(Stage::Normalized, normalized);
  std::unique_ptr<NestAnalysis> analysis = analysisOf(simplifyStatements(normalized));
  const Model &model = analysis->model();
  if (model.statements.empty())
    throw unknown(region.span(), "the loop has no statement");
  for (const Statement &statement : model.statements)
    if (const Node *loop = statement.loops.empty() ? nullptr : statement.loops.front();
        model.dataTests.contains(loop))
      throw unknown(headOf(*loop), "the bounds of loop '" + loop->variable->name +
                                       "' are not affine in unchanging sizes");
  if (pragma)
    checkReductions(model, *pragma);
  checkPreamble(file, region);
  checkReplaceable(file, region, pragma ? std::optional(pragma->begin) : std::nullopt);
  checkSettings(model, true);
  return analysis;
}

Prepared prepare(std::unique_ptr<NestAnalysis> simplified, const StageLog &log) {
  Prepared nest{std::move(simplified)};
  nest.constraints = constraintsOf(nest.model(), nest.analysis->dependences(), Renaming::Yes);
  if (!nest.constraints.lastWrites.empty() ||
      std::ranges::any_of(nest.constraints.privates,
                          [](auto &own) { return own.writtenAt.has_value(); }))
    nest = reanalysed(keepLastValues(nest.model(), nest.constraints));
  if (std::optional<Region> moved = accumulateInPlace(nest.model(), nest.constraints))
    nest = reanalysed(*moved);
  show(nest, log);
  return nest;
}

std::optional<PrivateNest> withPrivateStorage(const Prepared &nest, bool reassociate,
                                              const StageLog &log,
                                              const std::vector<std::string> &only) {
  std::optional<Privatized> first = privatize(nest.model(), nest.constraints, reassociate, only);
  if (!first)
    return std::nullopt;
  PrivateNest result{reanalysed(first->region), first->names, first->leastPerIteration};
  if (auto rest = first->isHalfDone
                      ? privatize(result.nest.model(), result.nest.constraints, reassociate, only)
                      : std::nullopt)
    result.nest = reanalysed(rest->region);
  show(result.nest, log);
  return result;
}

LegalPlan choosePlan(const Prepared &nest, Device device, const Target &target,
                     const StageLog &log) {
  return checkedOrOriginal(nest, planForDevice(nest.model(), nest.constraints, device, target),
                           titleOf(device), log);
}

LegalPlan checkedOrOriginal(const Prepared &nest, const std::optional<Plan> &plan,
                            const std::string &title, const StageLog &log) {
  const Model &model = nest.model();
  if (plan) {
    auto verdict = checkLegality(model, nest.constraints, *plan);
    if (auto *legal = std::get_if<LegalPlan>(&verdict)) {
      log.show(model, *plan, title);
      return *legal;
    }
    std::string what = "rejected: " + toString(model, std::get<Violation>(verdict));
    log.show(model, *plan, title + ", " + what);
    reportPlannerBug(model, what);
  } else {
    log.showNoPlan(model, title + ": the planner found none");
  }
  Plan original = originalOrderInKernel(model);
  log.show(model, original, title + ", in the original order");
  return std::get<LegalPlan>(checkLegality(model, nest.constraints, original));
}

Outlined writeForThreads(const SourceFile &file, const Prepared &nest, const LegalPlan &plan,
                         const Thresholds &least, OutlinedFile &output, const StageLog &log) {
  const Model &model = nest.model();
  VariablePool pool;
  DeviceProgram program(model, nest.constraints, plan, Device::Threads,
                        buffersInPlace(model, nest.constraints, pool), pool, least.nanoseconds);
  if (program.kernels.empty())
    throw unknown(model.region.span(), "nothing in it ever runs");
  log.show(model, program);
  return printThreads(file, model, program, pool, output.nameFor(model.region), least);
}

void checkGrowth(const Model &model, const Outlined &outlined) {
  Span span = model.region.span();
  size_t own = std::max(
      {LeastNestBytes, size_t(span.end - span.begin), toString(model.region.nodes).size()});
  if (outlined.bytes() > MaxGrowth * own)
    throw unknown(span, "its new text would be past the limit of " + std::to_string(MaxGrowth) +
                            " times its size");
}

} // namespace lw
