// The values of a lenient function that tell its threads apart.
#pragma once

#include "ir/Tree.h"

namespace lw {

class ThreadValues {
public:
  explicit ThreadValues(const Function &function);

  /// Whether the expression may differ from thread to thread.
  bool affect(const ExprPtr &expr) const;
  /// For an If that all threads of a team meet and that compares their number with 0: whether
  /// thread 0 takes the first branch.
  std::optional<bool> choosesFirst(const Node &test) const;

private:
  VariableSet varying;
  /// For each assigned variable, the team whose thread numbers are all that it gets; or null.
  std::map<const Variable *, const Directive *> numbers;
};

} // namespace lw
