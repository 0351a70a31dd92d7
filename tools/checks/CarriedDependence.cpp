// loopwright-carried-dependence: why a loop is serial. Its answer is that of `parallel(i)`.
#include "analyzer/NestAnalysis.h"
#include "analyzer/Regions.h"
#include "tools/checks/Check.h"
#include "transforms/Explain.h"
#include "transforms/LoopNames.h"

namespace lw::checks {
namespace {

std::optional<Finding> whySerial(const Function &function, const Node &loop, bool reassociate) {
  NestAnalysis nest({&function, {&loop}}, reassociate);
  const Model &model = nest.model();
  const Constraints &constraints = nest.constraints();
  std::vector<Step> steps = stepsOnCopies(model, {{"parallel", {nameOf(function, &loop)}}});
  auto verdict = applySteps(model, constraints, steps);
  const auto *violation = std::get_if<Violation>(&verdict);
  if (!violation)
    return std::nullopt;
  Finding finding = explain(model, constraints, steps, *violation);
  if (const std::optional<Dependence> &carried = violation->dependence)
    finding.message = std::string(carried->exact ? "it carries " : "it may carry ") +
                      describe(carried->kind, *model.references[carried->source].variable());
  return finding;
}

} // namespace

Warnings carriedDependence(Subject &subject) {
  Warnings warnings;
  bool reassociate = subject.reordersFloatingPoint();
  for (const Region &code : selectCode(subject.exact(), {}))
    walk(code.nodes, [&](const Node &loop) {
      if (!loop.isLoop || !loop.variable)
        return;
      std::string subjectText = "loop '" + loop.variable->name + "' ";
      std::optional<Finding> why, obstacle = subject.attempt(*code.function, [&] {
        why = whySerial(*code.function, loop, reassociate);
      });
      if (obstacle)
        warnings.push_back(
            {{headOf(loop),
              subjectText + "cannot be shown to be parallel",
              {{obstacle->where.line ? obstacle->where : loop.span, obstacle->message}}}});
      else if (why)
        warnings.push_back(
            {{headOf(loop), subjectText + "is serial: " + why->message, why->notes}});
    });
  return warnings;
}

} // namespace lw::checks
