// `transform`, `optimize` and `offload` behind one call. Each has a file that takes a region
// through the same stages: prepare, model, plan, check, lower and print.
#pragma once

#include "codegen/SourceText.h"
#include "codegen/offload/KernelSource.h"
#include "pipeline/Stages.h"
#include "transforms/Step.h"

namespace lw {

struct RewriteRequest {
  enum Command { Transform, Optimize, Offload } command = Transform;
  FloatingPoint rules = FloatingPoint::Exact;
  /// The user has given no `rules`, so they are Fast for a file with -ffast-math.
  bool followsFlags = false;
  Target target;
  /// For `transform`.
  std::vector<Step> steps;
  /// Rewrites also what is unlikely to gain from it.
  bool always = false;
  /// For `optimize`: adds to each region's remark the steps that lead to its plan.
  bool explain = false;
  /// For `offload`.
  std::vector<Device> devices{Device::Cpu, Device::Gpu};
};

FloatingPoint rulesFor(const SourceFile &file, const RewriteRequest &request);

struct Rewrite {
  /// The new file, and what makes it of the old one.
  std::string text;
  std::vector<Edit> edits;
  /// Remarks and refusals, for standard error.
  std::string messages;
  bool isRefused = false;
  /// Of `optimize` and `offload`: one for each region that was rewritten, and each nest that was
  /// left.
  std::vector<Finding> remarks;
  /// What `optimize` chose, under `explain`, as one list for `transform`.
  std::vector<Step> steps;
  /// The task graphs that `offload` made, in Graphviz's language.
  std::string graph;
};

/// `code` is from selectCode. Throws UsageError for steps that name no loop of it.
Rewrite rewrite(const SourceFile &file, const std::vector<Region> &code,
                const RewriteRequest &request, const StageLog &log = {});

/// The commands themselves. They leave `text` to `rewrite`.
using RewriteCommand = Rewrite(const SourceFile &, const std::vector<Region> &,
                               const RewriteRequest &, const StageLog &);
RewriteCommand transform, optimize, offload;

} // namespace lw
