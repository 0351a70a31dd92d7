// The processor that CPU plans are tuned for. Plans are right on any other, only slower.
#pragma once

#include <cstdint>

namespace lw {

struct Target {
  int vectorBytes = 32;
  int vectorRegisters = 16;
  /// Of one core's data caches.
  int64_t level1Bytes = 32 << 10;
  int64_t level2Bytes = 512 << 10;
  /// Handing work to the cores costs about as much as this many statement instances.
  double launchCost = 50'000;
  /// Whether the lanes of a vector can take different paths.
  bool hasMasks = false;
  /// Whether math functions may come from a vector library, as compilers' do under -ffast-math.
  bool hasVectorMath = false;
};

/// The machine that Loopwright is running on.
Target hostTarget();

/// `target` with vectors of 16, 32 or 64 bytes, and the registers that x86 has with them.
Target withVectorBytes(Target target, int bytes);

} // namespace lw
