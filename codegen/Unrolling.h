// Code for loops that were unrolled and jammed.
#pragma once

#include "codegen/LoopGenerator.h"

namespace lw {

/// For a loop directly around those over a strip's iterations. Its iterations in which the strip is
/// whole get a loop of their own, in which those have constant bounds; the ones before and after
/// keep the general form. `generate` gives the plain code for `loop` within any part of the scope.
Codes separateWholeStrips(const PlanNode &loop, const Scope &scope,
                          const std::function<Codes(const Scope &)> &generate);

/// A copy of the body for each iteration, if the loop is over a strip and has constant bounds.
Codes unrolledIfConstant(const Code &loop);

} // namespace lw
