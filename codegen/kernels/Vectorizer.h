// Runs the iterations of a parallel loop side by side in the lanes of explicit vectors.
#pragma once

#include "codegen/Code.h"

namespace lw {

/// Replaces each loop that its plan marks as Vector by loops over whole vectors and a scalar loop
/// for the rest. One whose lanes would take different paths stays as it is.
Codes vectorizeLoops(Codes codes, VariablePool &pool);

/// `expr` with vector operators, where `leaf` gives the vector for each Access that differs from
/// lane to lane and null for the others.
ExprPtr widen(const ExprPtr &expr, int lanes, const std::function<ExprPtr(const ExprPtr &)> &leaf);

/// `lanes` consecutive elements, from `first` on.
ExprPtr vectorAccess(const ExprPtr &first, int lanes);
/// One lane of `vector`, whose elements are of `type`.
ExprPtr laneOf(const ExprPtr &vector, int lane, Type type);
/// Whether the element moves to the next in memory when the counter grows by one.
bool movesAlong(const Expr &element, const Variable *counter);

} // namespace lw
