// The part of a region that decides one integer, as code that can run ahead of the region.
#pragma once

#include "codegen/Code.h"

namespace lw {

/// A place in an expression of the region.
struct Site {
  const Node *node = nullptr;
  /// The node's `expr` or `start`, and the part of that.
  ExprPtr root;
  const Expr *part = nullptr;
};

Site siteOf(const Model &model, const Reference &reference);

/// A test, and the outcome that it has.
struct Outcome {
  ExprPtr test;
  bool holds;
};
/// Those in its own expression on which the site is evaluated, outermost first.
std::vector<Outcome> outcomesBefore(const Site &site);

struct Slice {
  Codes codes;
  /// What it reads to decide where it goes and what it loads.
  VariableSet steering;
  /// The statements, loops and tests that it runs.
  std::set<const Node *> nodes;
};

/// Runs `visit` on `value` as the region would compute it at the site, each time that it gets
/// there. Iterations that would all give the same are run once. The code stores only to variables
/// of its own, and loads only what the region does. Nothing if the way there depends on floating
/// point, or on an array that the region writes. The value itself may be a floating-point load.
std::optional<Slice> sliceAt(const Model &model, const Site &site, const ExprPtr &value,
                             VariablePool &pool,
                             const std::function<Codes(const ExprPtr &)> &visit);

/// The same for all that decides whether the model's `exits` are reached, with a Slot at each. It
/// may do exact floating-point arithmetic, and up to a Slot raises only what the region does.
std::optional<Slice> sliceToExits(const Model &model, VariablePool &pool);

/// Whether the text shows that the scalar is set, inside `loop` or with null anywhere in the
/// region, before each time that the node runs.
bool isSetBefore(const Model &model, const Variable *scalar, const Node *node, const Node *loop);

} // namespace lw
