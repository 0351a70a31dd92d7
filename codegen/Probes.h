// What new code tells `survey`, through macros that tools/survey/probe.h defines.
#pragma once

#include <cstddef>

namespace lw {

/// How far a call has got. Each comes only after the one before.
enum class Milestone { Entered, FitsProof, HasEnoughWork, PassedGuards, Ran };
inline constexpr size_t Milestones = size_t(Milestone::Ran) + 1;

/// A region reports the values of this many sizes at most.
inline constexpr size_t MaxProbedSizes = 12;

} // namespace lw
