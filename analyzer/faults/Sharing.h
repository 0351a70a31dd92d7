// OpenMP's data-sharing rules, and the clause that a shared variable lacks.
#pragma once

#include "analyzer/faults/Sketch.h"

namespace lw {

enum class Sharing {
  Shared,
  Private,
  /// Behind a parameter of a function that each thread calls by itself.
  UpToCaller
};

/// How the threads or lanes that `scope` starts share what the access reaches. A null `scope`
/// stands for threads that the function's caller has started. Memory behind a thread's own pointer
/// counts as private, since it may be.
Sharing sharingOf(const Access &access, const Node *scope);

/// Whether the threads of `scope` may each have another value in the variable at `use`.
bool isPerThread(const Variable *variable, const Node *use, const Node *scope);

/// Whether the sketch carries on past a directive with an index or pointer that was changed only in
/// the directive's copy. `block` is in the function's own tree.
bool leaksPrivateValue(const Sketch &sketch, const Node &block);

/// Whether each iteration of the innermost of `loops` sets what it reads of the variable.
bool isTemporaryIn(const Sketch &sketch, const Variable *variable, const Nodes &loops);

/// As in "private(t)" or "reduction(+ : sum)": the clause that makes the loops compute what they do
/// in one thread. Empty if there is none. `block` is their directive's, in the function's own tree.
std::string missingClause(const Sketch &sketch, const Variable *variable, const Node &block,
                          const Nodes &loops);

} // namespace lw
