// Prints new loops in the place of a nest, around the user's own text and behind their guard.
#pragma once

#include "codegen/HostArithmetic.h"
#include "codegen/SourceText.h"
#include "polyhedral/Legality.h"

namespace lw {

/// `loops` are the plan's, with the user's counters where they serve (pipeline/LoopHeaders.h), and
/// `arithmetic` has made their bounds.
Edit printNest(const SourceFile &file, const Model &model, const Constraints &constraints,
               const LegalPlan &legal, const Codes &loops, HostArithmetic &arithmetic);

} // namespace lw
