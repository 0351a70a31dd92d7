// When an OpenMP task is sure to have ended: at waits, at the ends of groups, and before the tasks
// that depend on it. Whatever may order two tasks is taken to do so.
#pragma once

#include "analyzer/faults/Conflicts.h"

namespace lw {

/// A place in the sketch's model, and the loops whose counters tell its runs apart.
struct Site {
  const Node *node = nullptr;
  Nodes loops;
  auto operator<=>(const Site &) const = default;
};

/// The task in which an access is left running when its creator goes on.
struct PendingTask {
  const Node *block = nullptr;
  /// Whether the access ends with the task. It may lie in a child for which the task does not wait.
  bool endsWithTask = true;
};

/// An access in a pending task, and one that comes later.
struct Handover {
  Site first;
  PendingTask pending;
  Site second;
  /// The sibling of the pending task that holds the second; null if their creator runs it.
  const Node *successor = nullptr;
  /// The second comes after the calls of its own statement.
  bool afterCalls = false;
};

class TaskOrder {
public:
  explicit TaskOrder(const Sketch &sketch);

  Site siteOf(const Node *node) const;

  /// The outermost task around `node` within `scope`, unless the node surely runs before `scope`
  /// goes on from there.
  std::optional<PendingTask> pendingAround(const Node *node, const Node *scope) const;

  /// The pairs of runs in which a wait or a direct dependence ends the first before the second.
  isl::map awaited(const Handover &handover);
  /// Whether a chain of dependences may do so for the one pair. isl's transitive closure would be
  /// coarser, and crashes when its time runs out.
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
  /// The waits and the directives with `depend`, by the runner that meets them.
  std::map<const Node *, Nodes> waits, dependents;
  std::map<const Node *, isl::id> names;
  std::map<Site, isl::map> times;
  std::map<const Node *, isl::union_map> graphs;
};

} // namespace lw
