// Run-time estimates of how much some code has to do.
#pragma once

#include "codegen/LoopGenerator.h"

namespace lw {

/// Estimates for threads are whole numbers of this unit, so computing them raises no exception
/// flag.
inline constexpr double TicksPerNanosecond = 100;

/// The time that the scope's instances take, in ticks, given the nanoseconds for one instance of
/// each statement. It takes the boxes around the innermost loops' instances, in floating point,
/// where the product cannot overflow.
ExprPtr estimateTicks(const Model &model, const Plan &plan, const Scope &scope,
                      const std::vector<double> &nanoseconds);

/// Whether that estimate for the whole region reaches `least` nanoseconds.
ExprPtr takesAtLeast(const Model &model, const std::vector<double> &nanoseconds, double least);
/// Whether the counter takes at least so many values in the statement's instances.
ExprPtr runsAtLeast(const Model &model, const Statement &statement, const Variable *counter,
                    int64_t trips);

/// Whether the box of its loops, other than the `skipped` outer ones, holds so many instances. Null
/// if there are no such loops.
ExprPtr innerLoopsRunAtLeast(const Model &model, const Statement &statement, size_t skipped,
                             double instances);

/// How long the original loops take, given the nanoseconds of each statement's instances.
ExprPtr estimateHostSeconds(const Model &model, const std::vector<double> &nanoseconds);

/// The Slots that one run of the code reaches. Inner bounds are taken at the middle of outer loops.
ExprPtr estimateLaunches(const Codes &host);

} // namespace lw
