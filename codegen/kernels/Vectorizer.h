// Runs the iterations of a parallel loop side by side in the lanes of explicit vectors.
#pragma once

#include "codegen/Code.h"

namespace lw {

/// Plain lanes all take one path, and make every access. For masked ones see MaskedLanes.h.
enum class LaneForm { Scalar, Plain, Masked };

/// Replaces each loop that its plan marks as Vector by loops over whole vectors and a scalar loop
/// for the rest. One that cannot have the form that `formOf` gives it stays as it is.
Codes vectorizeLoops(Codes codes, VariablePool &pool,
                     const std::function<LaneForm(const PlanNode &)> &formOf);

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
