// Turns the loops of a plan into loops with bounds, through isl's AST generator.
#pragma once

#include "codegen/Code.h"

namespace lw {

/// The instances that run at some point of a plan. The variables of the loops around that point
/// count as sizes. All sets are in named form.
struct Scope {
  struct Instances {
    Variables counters;
    isl::set set;
    bool isPart = false;
  };
  std::map<int, Instances> units;
  /// What is true whenever the point is reached.
  isl::set known = everything();
  /// The loops around the point, outermost first.
  Variables loopVariables;
};

Scope wholeScope(const Model &model, const Plan &plan);
/// Within one iteration of `loop`. `known` is left as it was.
Scope inside(Scope scope, const PlanNode &loop);
/// The sizes and loop variables for which anything in `node` runs.
isl::set whereAnythingRuns(const Scope &scope, const PlanNode &node);

struct LoopHooks {
  /// The code for one instance of a unit, given the values of its counters.
  std::function<Codes(int unit, const Substitution &counters)> leaf;
  /// The code for a node other than a Loop or a Leaf. It is called once for each such node.
  std::function<Codes(const PlanNode &, const Scope &)> other;
  /// Declarations that each iteration of a loop starts with.
  std::function<Codes(const PlanNode &)> iteration;
  /// Never write a unit out twice to save a condition.
  bool compact = false;
  /// Picks loops that are left to `other` as well.
  std::function<bool(const PlanNode &)> leaves;
};

/// The result points into `nodes`.
Codes generateLoops(const std::vector<PlanNode> &nodes, const Scope &scope, const LoopHooks &hooks);

/// Loops over the points of `set`, with one for each of `counters`. With more than one lane, the
/// last is a Vector loop. The result points into `nests`.
struct Scan {
  isl::set set;
  Variables counters;
  isl::set known;
  int lanes = 1;
  VariableSet falling;
};
using ScanPlans = std::deque<std::vector<PlanNode>>;
Codes generateScan(const Scan &scan, ScanPlans &nests,
                   const std::function<Codes(const Substitution &)> &body);

} // namespace lw
