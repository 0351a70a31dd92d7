// Code for Combining loops: partial results in each work-item, and a tree over local memory.
#pragma once

#include "codegen/LoopGenerator.h"
#include "codegen/kernels/StatementLowering.h"
#include "codegen/kernels/WorkGroup.h"

namespace lw {

class TreeLowering {
public:
  /// `loop` is the outermost Combining loop of a kernel. Where several groups share it, this adds
  /// buffers for their results to `buffers`.
  TreeLowering(const Model &model, const Plan &plan, const PlanNode &loop,
               StatementLowering &statements, std::deque<Buffer> &buffers, VariablePool &pool,
               ScanPlans &scans);

  /// How many groups share the loop, and the number of this one.
  int groups = 1;
  const Variable *groupNumber = nullptr;
  /// Those from this number on have no work, and are not launched. Set by `accumulate`.
  ExprPtr busyGroups;

  /// `loops` gives the loop's code for a part of its instances. Sets up `group`.
  Codes accumulate(const Scope &scope, WorkGroup &group,
                   const std::function<Codes(const Scope &)> &loops);
  /// With several groups: a second kernel, of one group, that combines their results.
  Codes gather(const Scope &scope, WorkGroup &group);

private:
  struct Result {
    const Accumulation *accumulation;
    const Variable *partial, *local, *ofGroups;
  };
  ExprPtr countBusyGroups(const PlanNode &shared, const Scope &scope) const;
  Codes begin(WorkGroup &group) const;
  Codes tree(const Variable *lane) const;
  Codes deliver(const Scope &scope) const;

  const Model &model;
  const Plan &plan;
  const PlanNode &loop;
  StatementLowering &statements;
  VariablePool &pool;
  ScanPlans &scans;
  int lanes = 1;
  std::vector<Result> results;
};

} // namespace lw
