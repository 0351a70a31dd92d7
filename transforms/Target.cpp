#include "transforms/Target.h"

#include <unistd.h>

namespace lw {

Target withVectorBytes(Target target, int bytes) {
  target.vectorBytes = bytes;
  target.vectorRegisters = bytes == 64 ? 32 : 16;
  return target;
}

Target hostTarget() {
  Target target;
#ifdef __x86_64__
  target = withVectorBytes(target, __builtin_cpu_supports("avx512f") ? 64
                                   : __builtin_cpu_supports("avx")   ? 32
                                                                     : 16);
#else
  target.vectorBytes = 16;
  target.vectorRegisters = 32;
#endif
  if (long bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
    target.level1Bytes = bytes;
  if (long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    target.level2Bytes = bytes;
  return target;
}

} // namespace lw
