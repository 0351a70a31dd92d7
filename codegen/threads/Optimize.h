// `optimize` for a file, from its regions to edits.
#pragma once

#include "codegen/kernels/Outline.h"
#include "transforms/Step.h"

namespace lw {

struct OptimizeOptions {
  /// Rewrites also what is unlikely to gain from it.
  bool always = false;
  /// Adds to each region's remark the steps that lead to its plan.
  bool explain = false;
  Target target;
};

struct Optimized : Rewritten {
  /// Under `explain`: those of all regions, as one list for `transform`.
  std::vector<Step> steps;
};

/// `code` is from selectCode.
Optimized optimize(const SourceFile &file, const std::vector<Region> &code,
                   OptimizeOptions options);

} // namespace lw
