// Nests as C.
#pragma once

#include "tools/difftest/Nest.h"

namespace lw::nests {

/// The arrays, and the function `kernel`.
std::string kernelText(const Nest &nest);
/// With a `main` that prints the checksum, and fails unless it is `expected`.
std::string programText(const Nest &nest, uint64_t expected);

/// The nest with its pointers replaced by the arrays that they point into, and its sizes by
/// constants. It makes the same accesses, and the analyser can then see all their dependences.
Nest withAllInSight(Nest nest);

} // namespace lw::nests
