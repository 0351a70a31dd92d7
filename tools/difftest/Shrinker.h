// Makes a nest as small as it can be while it still shows a failure.
#pragma once

#include "tools/difftest/Nest.h"

namespace lw::nests {

/// Calls `stillFails` at most `attempts` times, never twice on one nest, and only on nests that
/// have a checksum.
Nest shrink(Nest nest, const std::function<bool(const Nest &)> &stillFails, int attempts);

} // namespace lw::nests
