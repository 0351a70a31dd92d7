// The values that the original loops leave in their counters.
#pragma once

#include "codegen/Code.h"
#include "codegen/HostArithmetic.h"

namespace lw {

/// Assignments to the counters that later code may read. A counter whose loop is never reached is
/// left alone. Throws a Refusal where data decides a counter's last value.
Codes finalCounterValues(const Model &model, HostArithmetic &arithmetic);

} // namespace lw
