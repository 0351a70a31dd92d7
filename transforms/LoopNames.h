// Matches the loop names in steps to the user's loops.
#pragma once

#include "transforms/Step.h"

namespace lw {

/// Steps that all lie within `region`: one loop, or the neighbours that they fuse or outline.
struct NestSteps {
  Region region;
  std::vector<Step> steps;
};

/// Resolves the names against the loops of `code`, and sorts the steps into disjoint nests, in
/// textual order. Throws UsageError, listing the choices, for an unknown or ambiguous name.
std::vector<NestSteps> resolveSteps(const std::vector<Region> &code, std::vector<Step> steps);

/// The same nest and steps in each instantiation of its template that has them, or else itself.
std::vector<NestSteps> inEachInstance(const SourceFile &file, const NestSteps &nest);

/// The step that says that those after it are about this region, printed from the tree.
Step outlineStep(const Region &region);

/// The shortest name by which a step on the loop's function finds it.
StepLoop nameOf(const Function &function, const Node *loop);

} // namespace lw
