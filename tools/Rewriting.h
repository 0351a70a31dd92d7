// `transform`, `optimize` and `offload` behind one call.
#pragma once

#include "codegen/offload/Offload.h"
#include "transforms/Step.h"

namespace lw {

struct RewriteRequest : OffloadOptions {
  enum Command { Transform, Optimize, Offload } command = Transform;
  std::vector<Step> steps;
  bool explain = false;
};

struct Rewrite {
  /// The new file, and what makes it of the old one.
  std::string text;
  std::vector<Edit> edits;
  /// Remarks and refusals, for standard error.
  std::string messages;
  bool isRefused = false;
  /// What `optimize` chose, under `explain`.
  std::vector<Step> steps;
  /// The task graphs that `offload` made.
  std::string graph;
};

/// `code` is from selectCode. Throws UsageError for steps that name no loop of it.
Rewrite rewrite(const SourceFile &file, const std::vector<Region> &code,
                const RewriteRequest &request);

/// Steps with `;` between them.
std::vector<Step> parseSteps(const std::string &list);

} // namespace lw
