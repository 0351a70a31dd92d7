#ifndef LW_FUNCTIONS
/* fmax and fmin without a call, unless there is a NaN; and the parts of a complex product. */
#define LW_INLINE static __inline__ __attribute__((__unused__))
#define LW_FUNCTIONS(lw_type, lw_f, lw_greatest, lw_least)                                         \
  LW_INLINE lw_type lw_fmax##lw_f(lw_type lw_a, lw_type lw_b) {                                    \
    LW_EXACT_FLAGS                                                                                 \
    if (__builtin_expect(__builtin_isunordered(lw_a, lw_b), 0))                                    \
      return lw_greatest(lw_a, lw_b);                                                              \
    return lw_b > lw_a ? lw_b : lw_a;                                                              \
  }                                                                                                \
  LW_INLINE lw_type lw_fmin##lw_f(lw_type lw_a, lw_type lw_b) {                                    \
    LW_EXACT_FLAGS                                                                                 \
    if (__builtin_expect(__builtin_isunordered(lw_a, lw_b), 0))                                    \
      return lw_least(lw_a, lw_b);                                                                 \
    return lw_b < lw_a ? lw_b : lw_a;                                                              \
  }                                                                                                \
  static __attribute__((__unused__, __noinline__, __cold__)) lw_type lw_product_part##lw_f(        \
      lw_type lw_a, lw_type lw_b, lw_type lw_c, lw_type lw_d, int lw_is_real) {                    \
    __extension__ __complex__ lw_type lw_x = 0, lw_y = 0;                                          \
    __real__ lw_x = lw_a, __imag__ lw_x = lw_b, __real__ lw_y = lw_c, __imag__ lw_y = lw_d;        \
    lw_x *= lw_y;                                                                                  \
    return lw_is_real ? __real__ lw_x : __imag__ lw_x;                                             \
  }                                                                                                \
  LW_INLINE lw_type lw_product_real##lw_f(lw_type lw_a, lw_type lw_b, lw_type lw_c,                \
                                          lw_type lw_d) {                                          \
    return lw_product_part##lw_f(lw_a, lw_b, lw_c, lw_d, 1);                                       \
  }                                                                                                \
  LW_INLINE lw_type lw_product_imag##lw_f(lw_type lw_a, lw_type lw_b, lw_type lw_c,                \
                                          lw_type lw_d) {                                          \
    return lw_product_part##lw_f(lw_a, lw_b, lw_c, lw_d, 0);                                       \
  }
LW_FUNCTIONS(double, _double, __builtin_fmax, __builtin_fmin)
LW_FUNCTIONS(float, _float, __builtin_fmaxf, __builtin_fminf)
#endif
