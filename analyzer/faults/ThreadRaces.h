// Data races among the threads, tasks and vector lanes that OpenMP starts.
#pragma once

#include "analyzer/faults/Conflicts.h"

namespace lw {

struct Race {
  Conflict conflict;
  /// The directives that run the two accesses.
  const Directive *first, *second;
  enum Kind {
    /// Between iterations of one loop, on different threads or in one vector.
    Threads,
    Lanes,
    /// Between parts of a parallel region that no barrier separates.
    Parts,
    /// Between a task and another, or the code that creates it, for which `second` is null.
    Tasks
  } kind = Threads;
  /// The clause that would end it; empty if none would.
  std::string clause;
};

/// Each takes a Block of the function's own tree, and reports at most one race for each variable
/// and directive. A Race lasts only as long as the call of `report`.
using RaceReport = std::function<void(const Sketch &, const Race &)>;

/// Within the loop of a SharedLoop or `simd` directive.
void findLoopRaces(const Function &function, const Node &block, bool withDoubts,
                   const RaceReport &report);

/// Between the parts of the region of a directive that forks. With a null `team`, between the
/// function's directives that share work among the threads of its caller.
void findRegionRaces(const Function &function, const Node *team, const RaceReport &report);

/// The innermost Block, from the node outwards, that starts a team; or null.
const Node *teamAround(const Node *node);

/// Among the tasks that one thread of the `team` creates, and that thread. A null `team` is that of
/// the function's caller.
void findTaskRaces(const Function &function, const Node *team, const RaceReport &report);

} // namespace lw
