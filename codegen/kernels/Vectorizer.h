// Runs the iterations of a parallel loop side by side in the lanes of explicit vectors.
#pragma once

#include "codegen/Code.h"

namespace lw {

/// Plain lanes all take one path, and make every access. For masked ones see MaskedLanes.h, and for
/// those that run across channels where they can, Channels.h.
enum class LaneForm { Scalar, Plain, PlainOrChannels, Masked };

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
/// Whether that is so for each element of `value` that depends on the counter.
bool readsAlong(const ExprPtr &value, const Variable *counter);
/// Such a value, for `lanes` iterations from `first` on.
ExprPtr widenAlong(const ExprPtr &value, const Variable *counter, const ExprPtr &first, int lanes);
/// Whether it is a loop of the plan that goes up by one to a bound, and has no vectors yet.
bool countsUp(const Code &loop);

} // namespace lw
