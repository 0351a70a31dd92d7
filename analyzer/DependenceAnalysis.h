// Dependences between the references of a model, and the constraints that they put on a new order.
// PrivateValues.cpp and Reductions.cpp find those that a new order may ignore.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Every pair of different instances that touch one element, at least one of them writing.
/// Ordered by source statement, sink statement and references.
std::vector<Dependence> allDependences(const Model &model);

/// Of `all`, the pairs with no certain write to the element between them.
std::vector<Dependence> directDependences(const Model &model, const std::vector<Dependence> &all);

enum class Renaming {
  /// A variable is private as a whole or not at all, as when the user's text is kept.
  No,
  /// Unrelated uses of one scalar become separate values.
  Yes
};

/// Finds the private values, and drops from `all` the pairs that only come from reusing their
/// cells. With `onlyDead`, a variable is never private if later code may read it, or if it has a
/// value from earlier code.
Constraints constraintsOf(const Model &model, const std::vector<Dependence> &all, Renaming renaming,
                          bool onlyDead = false);

/// The constraints on a rewrite that keeps the user's text, in which reductions may be reordered:
/// floating-point ones only with `reassociate`.
Constraints constraintsOnText(const Model &model, const std::vector<Dependence> &all,
                              bool reassociate);

/// Nothing unless the region only accumulates into the variable, with one operation. With
/// `loop`, only the code inside that counts.
std::optional<Reduction> reductionOf(const Model &model, const Variable *variable, bool reassociate,
                                     const Node *loop = nullptr);
/// The same for `if (x > best) { best = x; at = i; }`, where `places` gets the likes of `at`. The
/// first of equal values wins, so only blocks that are merged in order can share the work.
std::optional<Reduction> extremeWithPlaces(const Model &model, const Variable *variable,
                                           const Node *loop, VariableSet &places);

/// Floating-point ones count only with `reassociate`.
std::vector<Accumulation> findAccumulations(const Model &model, bool reassociate);

} // namespace lw
