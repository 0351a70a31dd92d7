// Which elements of a buffer must move.
#pragma once

#include "codegen/LoopGenerator.h"
#include "codegen/kernels/Buffers.h"

namespace lw {

/// Covers what the region reads before it has surely written it, and what would otherwise come back
/// unwritten. Nothing if there never is any. The buffer's other ranges must be set.
std::optional<ElementRange> rangeToSend(const Model &model, const Constraints &constraints,
                                        const Buffer &buffer);

/// When the region may leave some of what comes back to a written buffer unwritten, or null if it
/// never does. It may be true more often.
ExprPtr gapCondition(const Model &model, const Buffer &buffer);

/// Covers what the instances in `scope` touch of the buffer.
ElementRange rangeTouched(const Model &model, const Plan &plan, const Scope &scope,
                          const Buffer &buffer);

} // namespace lw
