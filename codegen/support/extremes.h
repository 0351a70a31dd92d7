#ifndef LW_EXTREME
#define LW_EXTREME(lw_type, lw_name, lw_library, lw_beats)                                         \
  static __inline__ __attribute__((__unused__)) lw_type lw_name(lw_type lw_a, lw_type lw_b) {      \
    if (__builtin_expect(__builtin_isunordered(lw_a, lw_b), 0))                                    \
      return lw_library(lw_a, lw_b);                                                               \
    return lw_b lw_beats lw_a ? lw_b : lw_a;                                                       \
  }
LW_EXTREME(double, lw_fmax, __builtin_fmax, >)
LW_EXTREME(double, lw_fmin, __builtin_fmin, <)
LW_EXTREME(float, lw_fmaxf, __builtin_fmaxf, >)
LW_EXTREME(float, lw_fminf, __builtin_fminf, <)
#endif
