// When an OpenMP task is sure to have ended: at waits, at the ends of groups, and before the tasks
// that depend on it. Whatever may order two tasks is taken to do so.
#pragma once

#include "analyzer/faults/Conflicts.h"

namespace lw {

/// A node of the sketch's model, and the loops around it. A run of the site is one execution of the
/// node, identified by the counters of those loops.
struct Site {
  const Node *node = nullptr;
  Nodes loops;
  auto operator<=>(const Site &) const = default;
};

/// A task around an access that may still be running when the code that created it goes on.
struct PendingTask {
  const Node *block = nullptr;
  /// False if the access is in a child task that may outlive this one, for lack of a wait.
  bool endsWithTask = true;
};

/// Two accesses that may race: `first` is in a pending task, and `second` would come later without
/// the pragmas.
struct Handover {
  Site first;
  PendingTask pending;
  Site second;
  /// The task that holds `second`, a sibling of the pending one. Null if their creator runs
  /// `second`.
  const Node *successor = nullptr;
  /// `second` happens after the calls in its own statement, which may wait: the store in `x = f()`.
  bool afterCalls = false;
};

class TaskOrder {
public:
  explicit TaskOrder(const Sketch &sketch);

  Site siteOf(const Node *node) const;

  /// The outermost task around `node` within `scope` that may still be running when the code after
  /// it starts. Nothing if the node is sure to have run by then.
  std::optional<PendingTask> pendingAround(const Node *node, const Node *scope) const;

  /// The pairs of runs in which a wait or a direct dependence ends the first before the second.
  isl::map awaited(const Handover &handover);
  /// Whether a chain of `depend` clauses may order the two runs in `pair`. It searches from that
  /// one pair, since isl's transitive closure would be coarser, and crashes when its time runs out.
  bool isChained(const Handover &handover, const isl::map &pair);

private:
  enum class Wait { None, Children, All };
  /// The pairs in which `a` would run first if there were no pragmas.
  isl::map before(const Site &a, const Site &b);
  Wait waitAt(const Node &node) const;
  bool runsAtOnce(const Node &block) const;
  bool isAwaitedIn(const Node *parent, const Node *task) const;
  isl::map runsOf(const Site &site) const;
  isl::map sharedItems(const Site &a, const Site &b) const;
  const isl::union_map &dependences(const Node *creator);
  isl::map orderedBy(const isl::union_map &dependences, const Handover &handover);

  const Sketch &sketch;
  /// The variables that bounds, subscripts and branches depend on.
  VariableSet steering;
  /// The waits, and the directives with `depend`, by the task or team that runs them (`runnerOf`).
  std::map<const Node *, Nodes> waits, dependents;
  std::map<const Node *, isl::id> names;
  std::map<Site, isl::map> times;
  std::map<const Node *, isl::union_map> graphs;
};

} // namespace lw
