#ifndef LW_FAR
/* The integers from lw_low to lw_high. An end at LW_FAR or -LW_FAR is no bound at all. */
#define LW_FAR ((__INT64_TYPE__)1 << 46)
#define LW_RANGE static __inline__ __attribute__((__unused__)) struct lw_range
struct lw_range {
  __INT64_TYPE__ lw_low, lw_high;
};
LW_RANGE lw_between(__INT64_TYPE__ lw_low, __INT64_TYPE__ lw_high) {
  struct lw_range lw_r = {0, -1};
  if (lw_low <= lw_high) {
    lw_r.lw_low = lw_low < -LW_FAR ? -LW_FAR : lw_low < LW_FAR ? lw_low : LW_FAR - 1;
    lw_r.lw_high = lw_high > LW_FAR ? LW_FAR : lw_high > -LW_FAR ? lw_high : 1 - LW_FAR;
  }
  return lw_r;
}
LW_RANGE lw_point(__INT64_TYPE__ lw_x) {
  return lw_between(lw_x, lw_x);
}
/* By its bits, so that no compiler raises an exception for it or takes it to be true. */
static __inline__ __attribute__((__unused__)) int lw_is_finite(double lw_x) {
  __UINT64_TYPE__ lw_bits;
  __builtin_memcpy(&lw_bits, &lw_x, sizeof lw_bits);
  return (lw_bits >> 52 & 0x7ff) != 0x7ff;
}
#define LW_IS_EMPTY(lw_r) ((lw_r).lw_low > (lw_r).lw_high)
#define LW_IS_BOUNDED(lw_r) ((lw_r).lw_low > -LW_FAR && (lw_r).lw_high < LW_FAR)
#define LW_ARITHMETIC(lw_a, lw_b)                                                                  \
  if (LW_IS_EMPTY(lw_a) || LW_IS_EMPTY(lw_b))                                                      \
    return lw_between(0, -1);                                                                      \
  if (!LW_IS_BOUNDED(lw_a) || !LW_IS_BOUNDED(lw_b))                                                \
  return lw_between(-LW_FAR, LW_FAR)
LW_RANGE lw_either(struct lw_range lw_a, struct lw_range lw_b) {
  if (LW_IS_EMPTY(lw_a) || LW_IS_EMPTY(lw_b))
    return LW_IS_EMPTY(lw_a) ? lw_b : lw_a;
  return lw_between(lw_a.lw_low < lw_b.lw_low ? lw_a.lw_low : lw_b.lw_low,
                    lw_a.lw_high > lw_b.lw_high ? lw_a.lw_high : lw_b.lw_high);
}
/* The values of lw_a that are at least lw_gap above, or below, one of lw_b. */
LW_RANGE lw_above(struct lw_range lw_a, struct lw_range lw_b, int lw_gap) {
  if (LW_IS_EMPTY(lw_a) || lw_b.lw_low == -LW_FAR || lw_b.lw_low + lw_gap <= lw_a.lw_low)
    return lw_a;
  return lw_between(lw_b.lw_low + lw_gap, lw_a.lw_high);
}
LW_RANGE lw_below(struct lw_range lw_a, struct lw_range lw_b, int lw_gap) {
  if (LW_IS_EMPTY(lw_a) || lw_b.lw_high == LW_FAR || lw_b.lw_high - lw_gap >= lw_a.lw_high)
    return lw_a;
  return lw_between(lw_a.lw_low, lw_b.lw_high - lw_gap);
}
/* After a conversion to a type with the values lw_all, which wraps around. */
LW_RANGE lw_wrapped(struct lw_range lw_a, struct lw_range lw_all) {
  return lw_a.lw_low >= lw_all.lw_low && lw_a.lw_high <= lw_all.lw_high ? lw_a : lw_all;
}
LW_RANGE lw_sum(struct lw_range lw_a, struct lw_range lw_b) {
  LW_ARITHMETIC(lw_a, lw_b);
  return lw_between(lw_a.lw_low + lw_b.lw_low, lw_a.lw_high + lw_b.lw_high);
}
LW_RANGE lw_difference(struct lw_range lw_a, struct lw_range lw_b) {
  LW_ARITHMETIC(lw_a, lw_b);
  return lw_between(lw_a.lw_low - lw_b.lw_high, lw_a.lw_high - lw_b.lw_low);
}
LW_RANGE lw_times(__INT64_TYPE__ lw_x, __INT64_TYPE__ lw_y) {
  return __builtin_mul_overflow(lw_x, lw_y, &lw_x) ? lw_between(-LW_FAR, LW_FAR) : lw_point(lw_x);
}
LW_RANGE lw_multiple(struct lw_range lw_a, struct lw_range lw_b) {
  LW_ARITHMETIC(lw_a, lw_b);
  return lw_either(
      lw_either(lw_times(lw_a.lw_low, lw_b.lw_low), lw_times(lw_a.lw_low, lw_b.lw_high)),
      lw_either(lw_times(lw_a.lw_high, lw_b.lw_low), lw_times(lw_a.lw_high, lw_b.lw_high)));
}
LW_RANGE lw_quotient(struct lw_range lw_a, struct lw_range lw_b) {
  LW_ARITHMETIC(lw_a, lw_b);
  if (lw_b.lw_low <= 0)
    return lw_either(lw_a, lw_between(-lw_a.lw_high, -lw_a.lw_low));
  return lw_between(lw_a.lw_low / (lw_a.lw_low < 0 ? lw_b.lw_low : lw_b.lw_high),
                    lw_a.lw_high / (lw_a.lw_high < 0 ? lw_b.lw_high : lw_b.lw_low));
}
LW_RANGE lw_remainder(struct lw_range lw_a, struct lw_range lw_b) {
  __INT64_TYPE__ lw_most = (lw_b.lw_high > -lw_b.lw_low ? lw_b.lw_high : -lw_b.lw_low) - 1;
  if (!LW_IS_BOUNDED(lw_b))
    return lw_between(-LW_FAR, LW_FAR);
  return lw_between(lw_a.lw_low >= 0 ? 0 : -lw_most,
                    lw_a.lw_high < lw_most && lw_a.lw_high >= 0 ? lw_a.lw_high : lw_most);
}
LW_RANGE lw_masked(struct lw_range lw_a, struct lw_range lw_b) {
  if (lw_a.lw_low < 0 && lw_b.lw_low < 0)
    return lw_between(-LW_FAR, LW_FAR);
  return lw_between(0, lw_b.lw_low < 0 || (lw_a.lw_low >= 0 && lw_a.lw_high < lw_b.lw_high)
                           ? lw_a.lw_high
                           : lw_b.lw_high);
}
#endif
