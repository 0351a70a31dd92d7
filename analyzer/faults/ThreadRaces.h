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
    /// Between two tasks, or between a task and the code that creates it. Then `second` is null.
    Tasks
  } kind = Threads;
  /// The clause that would mend the race, such as "private(t)"; empty if none would.
  std::string clause;
};

/// Each takes a Block of the function's own tree, and reports at most one race for each variable
/// and directive. A Race lasts only as long as the call of `report`.
using RaceReport = std::function<void(const Sketch &, const Race &)>;

/// Within the loop of a SharedLoop or `simd` directive.
void findLoopRaces(const Function &function, const Node &block, bool withDoubts,
                   const RaceReport &report);

/// Between parts of the parallel region `team` that no barrier separates. With a null `team`,
/// between directives such as an `omp for` that has no `omp parallel` around it in this function.
void findRegionRaces(const Function &function, const Node *team, const RaceReport &report);

/// The innermost Block, from the node outwards, that starts a team; or null.
const Node *teamAround(const Node *node);

/// Among the tasks that one thread of `team` creates, and between them and that thread. A null
/// `team` stands for the team that calls the function.
void findTaskRaces(const Function &function, const Node *team, const RaceReport &report);

} // namespace lw
