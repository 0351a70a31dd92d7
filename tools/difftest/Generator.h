// Generates random nests whose dependences make loop transformations barely legal or barely
// illegal.
#pragma once

#include "tools/difftest/Nest.h"

namespace lw::nests {

/// The nests numbered from `first` on.
struct Series {
  uint64_t seed = 1;
  unsigned first = 0, count = 0;
};

enum class Aliases { Allowed, None };

/// The same seed and number give the same nest on every machine. `checksumOf` succeeds on it, so it
/// has no undefined behaviour.
Nest generate(uint64_t seed, uint64_t number, Aliases aliases = Aliases::Allowed);

} // namespace lw::nests
