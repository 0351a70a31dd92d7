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

/// `lanes` consecutive elements of the array, from `index` on.
ExprPtr vectorAccess(const Variable *array, ExprPtr index, int lanes);

} // namespace lw
