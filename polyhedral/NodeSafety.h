// The part of the legality check that is about instances side by side: in the lanes of a vector, in
// a block of registers, or in partial results. Planners ask the same questions ahead of
// `checkLegality`.
#pragma once

#include "polyhedral/Plan.h"

namespace lw {

/// Why lanes, which evaluate both sides of each choice, cannot run the unit; nothing if they can.
std::optional<Note> obstacleToLanes(const Model &model, const Constraints &constraints,
                                    const Unit &unit);

/// The same for a register tile, which also computes cells that do not exist.
std::optional<Note> obstacleToRegisters(const Model &model, const Constraints &constraints,
                                        const Unit &unit, const RegisterTiling &tiling);

/// The first obstacle to any vector, register or combining node of the plan.
std::optional<Note> findUnsafeNode(const Model &model, const Constraints &constraints,
                                   const Plan &plan);

/// The same as `obstacleToLanes`, for lanes that each take their own path under a mask.
std::optional<Note> obstacleToMaskedLanes(const Constraints &constraints, const Unit &unit);
/// Whether a vector loop around the units is one of those. It also is where a subscript is a
/// formula whose lanes lie side by side only at run time, such as a clamped one.
bool needsMasks(const Model &model, const Constraints &constraints, const Plan &plan,
                const std::vector<int> &units);

} // namespace lw
