// Makes a nest as small as it can be while it still shows a failure.
#pragma once

#include "tools/difftest/Nest.h"

namespace lw::nests {

/// `stillFails` gets only nests that have a checksum, each at most once, and at most `attempts`.
Nest shrink(Nest nest, const std::function<bool(const Nest &)> &stillFails, int attempts);

} // namespace lw::nests
