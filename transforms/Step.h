// Steps: values that say how to change a plan. No step checks legality; `checkLegality` judges the
// result.
#pragma once

#include "polyhedral/Plan.h"
#include "transforms/Target.h"

namespace lw {

/// A loop as a step names it, with the number after its colon.
struct StepLoop {
  std::string counter;
  /// From `i@12`; 0 when not given.
  unsigned line = 0;
  /// Such as ".tile".
  std::string suffix;
  /// From `i@S2`: a statement inside the loop.
  std::string statement;
  std::optional<int64_t> number;
  /// The user's loop, once the name is resolved.
  const Node *origin = nullptr;
};

struct Step {
  std::string name;
  std::vector<StepLoop> loops;
  /// The arguments in front of the loops: statements, an array or lines.
  std::vector<std::string> words;
};

/// Throws UsageError, with the right form, for text that is no step.
Step parseStep(std::string_view text);
/// Steps with `;` between them.
std::vector<Step> parseSteps(const std::string &list);
std::string toString(const StepLoop &loop);
std::string toString(const Step &step);
std::string toString(const std::vector<Step> &steps);
/// Every step by example, for messages.
std::string stepExamples();

/// Whether its result must be printed from the tree, in functions of its own, because the user's
/// text cannot express it.
bool needsOutline(const Step &step);

struct StepContext {
  const Model &model;
  const Constraints &constraints;
  Target target;
};

/// Throws UsageError when the plan has no such loops, and a Refusal when the step cannot be done.
Plan apply(const Step &step, Plan plan, const StepContext &context);

namespace steps {
using Action = void(const Step &, Plan &, const StepContext &);
Action bundle, cut, distribute, fuse, interchange, move, pack, parallel, permute, registerTile,
    reverse, shift, skew, split, tile, unrollJam, vectorize, wavefront, wrap;
} // namespace steps

/// A loop over strips of `copies` iterations, with those iterations moved innermost.
PlanNode unrollAndJam(const PlanNode &loop, int64_t copies);
/// The loop through the sums of the iteration numbers of `loops`, without contents.
PlanNode wavefrontOf(const std::vector<PlanNode> &loops);

} // namespace lw
