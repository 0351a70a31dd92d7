// Makes generated loops look like the user's: their counters, their types and, where the bounds
// have not changed, their very headers.
#pragma once

#include "analyzer/ModelBuilder.h"
#include "codegen/Code.h"
#include "codegen/HostArithmetic.h"

namespace lw {

/// `loops` holds a Slot for each unit, whose arguments are the unit's counters. In the result, a
/// For that counts with the user's variable has it as its `variable`, one that keeps its header has
/// that as its `text`, and a Slot's argument is null where the counter has its value already.
Codes useSourceCounters(const SourceFile &file, const Model &model, Constants constants,
                        const Plan &plan, const Codes &loops, HostArithmetic &arithmetic);

} // namespace lw
