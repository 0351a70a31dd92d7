#if defined _OPENMP && !defined LW_TEAM
/* LW_TEAM starts OpenMP's threads for the statement after it. They compute in the caller's
   floating-point mode, and hand their exception flags and errno back. */
#ifdef __APPLE__
#define LW_SYMBOL(lw_name) __asm__("_" lw_name)
#else
#define LW_SYMBOL(lw_name) __asm__(lw_name)
#endif
extern int lw_at_fork(void (*)(void), void (*)(void), void (*)(void)) LW_SYMBOL("pthread_atfork");
extern char lw_single_threaded LW_SYMBOL("__libc_single_threaded") __attribute__((__weak__));
extern int lw_most_threads(void) LW_SYMBOL("omp_get_max_threads");
extern int lw_team_depth(void) LW_SYMBOL("omp_get_level");
extern int lw_is_dynamic(void) LW_SYMBOL("omp_get_dynamic");
extern void lw_limit_levels(int) LW_SYMBOL("omp_set_max_active_levels");
extern int lw_mask_signals(int, const void *, void *) LW_SYMBOL("pthread_sigmask");
static int lw_had_threads, lw_lost_threads, lw_made_first_threads;
static int lw_has_threads(void) {
  const char *volatile lw_known = &lw_single_threaded;
  return !lw_known || !*lw_known;
}
static void lw_before_fork(void) {
  lw_had_threads = lw_has_threads();
}
/* A child would wait for ever for the threads that its parent had. With GCC's library, so would
   the program's own regions, for threads that only this code started. */
static void lw_in_child(void) {
  lw_lost_threads |= lw_had_threads;
#ifndef __clang__
  if (lw_made_first_threads)
    lw_limit_levels(0);
#endif
}
static __attribute__((__constructor__)) void lw_watch_forks(void) {
#ifdef __clang__
  /* Clang would start its library ahead of any code here, and that may set errno. */
  int lw_old_errno = LW_ERRNO;
  (void)lw_is_dynamic();
  LW_ERRNO = lw_old_errno;
#endif
  lw_at_fork(lw_before_fork, 0, lw_in_child);
}
struct lw_team {
  unsigned long lw_old_mode;
  unsigned lw_old_flags, lw_new_flags;
  int lw_old_errno, lw_new_errno, lw_open, lw_threads, lw_saved;
};
LW_STATE struct lw_team lw_save(int lw_threads) {
  struct lw_team lw_own = {0, 0, 0, 0, 0, 1, 0, 0};
  lw_own.lw_threads = lw_own.lw_saved = lw_threads;
#ifdef __clang__
  /* Its library clears the flags even in a region without threads. */
  lw_own.lw_saved = 1;
#endif
  if (lw_own.lw_saved) {
    lw_own.lw_old_mode = lw_mode();
    lw_own.lw_old_flags = lw_flags(0);
    lw_own.lw_old_errno = LW_ERRNO;
  }
  return lw_own;
}
/* New threads must not take signals that the program later blocks to wait for them. They stay
   open to those that a thread causes itself, and to the profiler's. */
LW_STATE void lw_start_threads(void) {
  static __thread int lw_started;
  if (lw_most_threads() <= lw_started)
    return;
  lw_started = lw_most_threads();
  if (!lw_has_threads())
    lw_made_first_threads = 1;
#if defined __linux__ && !defined __mips__ && !defined __sparc__ && !defined __alpha__
  {
    unsigned long lw_blocked[32], lw_before[32];
    __builtin_memset(lw_blocked, 0xff, sizeof lw_blocked);
    lw_blocked[0] = ~0x440014f8ul;
    lw_mask_signals(0, lw_blocked, lw_before);
#pragma omp parallel
    __asm__ __volatile__("" : : : "memory");
    lw_mask_signals(2, lw_before, 0);
  }
#endif
}
/* New threads keep the rounding that they start with, and the program's own loops may use them. */
LW_STATE struct lw_team lw_fork(int lw_wanted) {
  struct lw_team lw_all = lw_save(lw_wanted && !lw_lost_threads && !lw_team_depth());
  if (lw_all.lw_old_mode & LW_ROUNDING)
    lw_set_state(lw_all.lw_old_mode & ~LW_ROUNDING, 0);
  if (lw_all.lw_threads)
    lw_start_threads();
  return lw_all;
}
LW_STATE struct lw_team lw_enter(const struct lw_team *lw_all) {
  struct lw_team lw_own = lw_save(lw_all->lw_threads);
  if (lw_own.lw_saved) {
    lw_set_state(lw_all->lw_old_mode, lw_all->lw_old_flags);
    LW_ERRNO = 0;
  }
  return lw_own;
}
LW_STATE void lw_restore(struct lw_team *lw_own) {
  lw_own->lw_open = 0;
  if (lw_own->lw_saved) {
    lw_set_state(lw_own->lw_old_mode, lw_own->lw_old_flags | lw_own->lw_new_flags);
    LW_ERRNO = lw_own->lw_new_errno ? lw_own->lw_new_errno : lw_own->lw_old_errno;
  }
}
LW_STATE void lw_leave(struct lw_team *lw_all, struct lw_team *lw_own) {
  unsigned lw_raised = lw_own->lw_saved ? lw_flags(0) & ~lw_all->lw_old_flags : 0;
  if (lw_raised)
    __atomic_fetch_or(&lw_all->lw_new_flags, lw_raised, __ATOMIC_RELAXED);
  if (lw_own->lw_saved && LW_ERRNO)
    __atomic_store_n(&lw_all->lw_new_errno, LW_ERRNO, __ATOMIC_RELAXED);
  lw_restore(lw_own);
}
/* clang-format off */
/* C89 must declare this in front of LW_TEAM. */
#define LW_TEAM_STATE \
  struct lw_team lw_all __attribute__((__unused__)), lw_own __attribute__((__unused__))
#if defined __cplusplus || (defined __STDC_VERSION__ && __STDC_VERSION__ >= 199901L)
#define LW_TEAM(lw_wanted) \
  for (struct lw_team lw_all = lw_fork(lw_wanted); lw_all.lw_open; lw_restore(&lw_all)) \
    _Pragma("omp parallel if (lw_all.lw_threads)") \
    for (struct lw_team lw_own = lw_enter(&lw_all); lw_own.lw_open; lw_leave(&lw_all, &lw_own))
#else
#define LW_TEAM(lw_wanted) \
  for (lw_all = lw_fork(lw_wanted); lw_all.lw_open; lw_restore(&lw_all)) \
    _Pragma("omp parallel if (lw_all.lw_threads) private(lw_own)") \
    for (lw_own = lw_enter(&lw_all); lw_own.lw_open; lw_leave(&lw_all, &lw_own))
#endif
/* clang-format on */
#endif
