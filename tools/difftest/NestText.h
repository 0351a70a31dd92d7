// Nests as C.
#pragma once

#include "tools/difftest/Nest.h"

namespace lw::nests {

/// The arrays, and the function `kernel`.
std::string kernelText(const Nest &nest);
/// With a `main` that prints the checksum, and fails unless it is `expected`.
std::string programText(const Nest &nest, uint64_t expected);

/// The same accesses to plain arrays with constant sizes, so that an analyser sees them all.
Nest withAllInSight(Nest nest);

} // namespace lw::nests
