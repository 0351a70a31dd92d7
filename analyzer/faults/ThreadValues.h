// Finds the values that differ from thread to thread, such as `omp_get_thread_num()` and what is
// computed from it.
#pragma once

#include "ir/Tree.h"

namespace lw {

class ThreadValues {
public:
  explicit ThreadValues(const Function &function);

  /// Whether the expression may differ from thread to thread.
  bool affect(const ExprPtr &expr) const;
  /// For a test such as `if (omp_get_thread_num() == 0)` that the whole team reaches: whether
  /// thread 0 takes the first branch. Nothing for any other node.
  std::optional<bool> choosesFirst(const Node &test) const;

private:
  VariableSet varying;
  /// For each `varying` variable: the team, if it is only ever assigned the thread's number in that
  /// team, and else null.
  std::map<const Variable *, const Directive *> numbers;
};

} // namespace lw
