// Runs a list of steps on a region's original order and has the result checked.
#pragma once

#include "polyhedral/Legality.h"
#include "transforms/Step.h"

namespace lw {

/// The steps with the model's copies in place of the function's own loops.
std::vector<Step> stepsOnCopies(const Model &model, std::vector<Step> steps);

/// The order that the steps give, legal or not. Loops that no step reaches stay inside units.
Plan planAfter(const Model &model, const Constraints &constraints, const std::vector<Step> &steps);

/// Checks such a plan. One that would need a private array expanded is a violation.
std::variant<LegalPlan, Violation> checkOnText(const Model &model, const Constraints &constraints,
                                               Plan plan);

/// Both of those.
std::variant<LegalPlan, Violation> applySteps(const Model &model, const Constraints &constraints,
                                              const std::vector<Step> &steps);

/// For code that is printed from the tree: every statement is a unit, and the result is in kernels.
Plan planAfterOutlining(const StepContext &context, const std::vector<Step> &steps);

/// The factor of a `skew` step that adds `times` the outer loop's progress to the inner one's,
/// whichever way they count.
int64_t skewFactor(const Node *inner, const Node *outer, int64_t times);

/// Skews of inner loops by outer ones, or a shift of a loop that is fused, that make `steps` legal
/// when they come first; none if the search finds none.
std::vector<Step> findRemedy(const Model &model, const Constraints &constraints,
                             const std::vector<Step> &steps);

} // namespace lw
