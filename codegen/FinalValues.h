// The values that the original loops leave in their counters, pointers and index variables.
#pragma once

#include "codegen/HostArithmetic.h"
#include "codegen/Printer.h"

namespace lw {

/// Assignments to those that later code may read. A counter whose loop is never reached is left
/// alone. Throws a Refusal where data decides a last value.
Lines finalValues(const Model &model, HostArithmetic &arithmetic, Printer &printer);

} // namespace lw
