// The ways in which a caller may let a function's arguments share memory.
#pragma once

#include "tools/verify/Cases.h"

namespace lw::verification {

/// Copies of the case `plain` in which two arguments overlap. It takes at most `maxPairs` pairs,
/// and only those of which the function writes one.
std::vector<Case> withOverlaps(const Memory &memory, const Case &plain, size_t maxPairs);

} // namespace lw::verification
