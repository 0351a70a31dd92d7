// Chooses a loop whose iterations run in lanes under masks, where plain vectors cannot be had.
#pragma once

#include "transforms/planner/Group.h"

namespace lw {

/// One of the group's parallel loops, if that is predicted to beat what a compiler does.
std::optional<LoopChoice> loopForMaskedLanes(const Group &group);
/// The Vector loop, without contents.
PlanNode maskedVectorLoop(const Group &group, const LoopChoice &choice);

} // namespace lw
