// The parts of `transform` that `check`'s fixes and the page of `deps` also go through.
#pragma once

#include "analyzer/NestAnalysis.h"
#include "codegen/SourceText.h"
#include "pipeline/Stages.h"
#include "polyhedral/Solver.h"
#include "transforms/LoopNames.h"

namespace lw {

/// Lowers and prints a plan for the nest, around the user's own text. Throws a
/// Refusal where that cannot be done, as when an assumption cannot be tested.
Edit writeOnText(const SourceFile &file, NestAnalysis &nest, const LegalPlan &plan,
                 const StageLog &log = {});

/// The same, but for every value of the nest's named constants, if `budget` is enough to prove the
/// steps legal for all. Otherwise the new text compiles only while they keep their present values.
Edit writeForAllConstants(const SourceFile &file, NestAnalysis &nest,
                          const std::vector<Step> &steps, const LegalPlan &plan, Operations budget,
                          const StageLog &log = {});

/// A refusal from below the legality check knows the construct, and not the request.
Finding inTermsOfSteps(const NestSteps &nest, Finding why);

} // namespace lw
