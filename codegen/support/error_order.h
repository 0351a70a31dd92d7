#ifndef LW_ERRORS
/* Finds the errno of the call that the original loops make last. A record holds a value of errno,
   and then the place of its call in their order: up to 25 numbers, compared from the left. */
#define LW_ERRORS 26
#define LW_ORDER static __attribute__((__unused__)) void
LW_ORDER lw_begin_errors(double *lw_record) {
  __builtin_memset(lw_record, 0, LW_ERRORS * sizeof *lw_record);
  lw_record[0] = LW_ERRNO;
  lw_record[1] = -1;
  LW_ERRNO = 0;
}
LW_ORDER lw_keep_later(double *lw_kept, const double *lw_other) {
  int lw_at = 1;
  while (lw_at < LW_ERRORS && lw_other[lw_at] <= lw_kept[lw_at] &&
         lw_other[lw_at] >= lw_kept[lw_at])
    lw_at++;
  if (lw_at < LW_ERRORS && lw_other[lw_at] > lw_kept[lw_at])
    __builtin_memcpy(lw_kept, lw_other, LW_ERRORS * sizeof *lw_kept);
}
LW_ORDER lw_share_errors(double *lw_shared, const double *lw_own) {
  static int lw_is_locked;
  if (lw_own[1] < 0)
    return;
  while (__atomic_exchange_n(&lw_is_locked, 1, __ATOMIC_ACQUIRE))
    continue;
  lw_keep_later(lw_shared, lw_own);
  __atomic_store_n(&lw_is_locked, 0, __ATOMIC_RELEASE);
}
LW_ORDER lw_note_error(double *lw_record, int lw_is_shared, int lw_length, ...) {
  double lw_now[LW_ERRORS] = {0};
  int lw_at;
  __builtin_va_list lw_place;
  lw_now[0] = LW_ERRNO;
  __builtin_va_start(lw_place, lw_length);
  for (lw_at = 1; lw_at <= lw_length; lw_at++)
    lw_now[lw_at] = __builtin_va_arg(lw_place, double);
  __builtin_va_end(lw_place);
  (lw_is_shared ? lw_share_errors : lw_keep_later)(lw_record, lw_now);
  LW_ERRNO = 0;
}
#define lw_has_error() (LW_ERRNO != 0)
#define lw_end_errors(lw_record) (LW_ERRNO = (int)(lw_record)[0])
#endif
