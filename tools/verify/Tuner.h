// Searches for the steps that make a function fastest on this machine.
#pragma once

#include "pipeline/Rewrite.h"
#include "tools/verify/Comparison.h"

namespace lw::verification {

struct Tuned {
  /// Empty if no list gave a program.
  std::vector<Step> steps;
  size_t timed = 0;
};

/// Starts from the request's steps, the planner's and the legal orders of the deepest nest, and
/// changes the best one step at a time. It starts no new trial after `seconds`. A list that gives a
/// wrong result is a Mismatch.
Tuned tune(const SourceFile &file, const std::vector<Region> &code, const RewriteRequest &request,
           Comparison &comparison, unsigned seconds);

} // namespace lw::verification
