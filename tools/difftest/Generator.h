// Draws nests near the edges of what loop transformations may do.
#pragma once

#include "tools/difftest/Nest.h"

namespace lw::nests {

/// The nests numbered from `first` on.
struct Series {
  uint64_t seed = 1;
  unsigned first = 0, count = 0;
};

enum class Aliases { Allowed, None };

/// The same on every machine. It has a checksum, and so no undefined behaviour.
Nest generate(uint64_t seed, uint64_t number, Aliases aliases = Aliases::Allowed);

} // namespace lw::nests
