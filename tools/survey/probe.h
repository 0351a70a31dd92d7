#ifndef LW_MOST_SITES
/* A program that `survey` has built writes where each thread is, and what its rewritten regions
   decide, into memory that the survey reads as it runs. Without a survey it writes into its own. */
#define LW_MOST_SITES 32768
#define LW_MOST_SLOTS 256
/* In a slot: the thread is in a rewritten region, which has the time of its callees too. */
#define LW_IN_REGION 0x40000000
struct lw_site {
  __INT64_TYPE__ lw_reached[5], lw_least[12], lw_most[12];
  __INT64_TYPE__ lw_was_entered, lw_was_in_region, lw_sizes_seen;
};
struct lw_probes {
  int lw_runs_originals, lw_slots_taken;
  /* 0, or one more than the number of the site. */
  struct lw_slot {
    int lw_place, lw_padding[31];
  } lw_slots[LW_MOST_SLOTS];
  struct lw_site lw_sites[LW_MOST_SITES];
};

#ifndef LW_LAYOUT_ONLY
#define LW_PROBE static __inline__ __attribute__((__unused__))
extern char *lw_probe_setting(const char *) __asm__("getenv");
extern void *lw_probe_open(const char *, const char *) __asm__("fopen");
extern int lw_probe_number(void *) __asm__("fileno");
extern int lw_probe_close(void *) __asm__("fclose");
extern void *lw_probe_map(void *, __SIZE_TYPE__, int, int, int, long) __asm__("mmap");
extern int lw_probe_on_fork(void *, void *, void (*)(void)) __asm__("pthread_atfork");
extern int *lw_probe_errno(void) __asm__("__errno_location") __attribute__((__const__));
__attribute__((__weak__)) __thread volatile struct lw_probes *lw_probed;
__attribute__((__weak__)) __thread volatile int *lw_here;
__attribute__((__weak__)) struct lw_probes *lw_shared_probes;

static __attribute__((__destructor__)) void lw_leave_slot(void) {
  if (lw_here)
    *lw_here = 0;
}
static void lw_forget_slot(void) {
  lw_here = 0;
}
static __attribute__((__cold__, __unused__)) void lw_take_slot(void) {
  int lw_old_errno = *lw_probe_errno();
  struct lw_probes *lw_all = __atomic_load_n(&lw_shared_probes, __ATOMIC_ACQUIRE);
  if (!lw_all) {
    const char *lw_path = lw_probe_setting("LOOPWRIGHT_PROBES");
    void *lw_file = lw_path ? lw_probe_open(lw_path, "r+") : 0;
    void *lw_memory =
        lw_file ? lw_probe_map(0, sizeof *lw_all, 3, 1, lw_probe_number(lw_file), 0) : (void *)-1;
    if (lw_file)
      lw_probe_close(lw_file);
    lw_all = (struct lw_probes *)(lw_memory == (void *)-1 ? __builtin_calloc(1, sizeof *lw_all)
                                                          : lw_memory);
    lw_probe_on_fork(0, 0, lw_forget_slot);
    __atomic_store_n(&lw_shared_probes, lw_all, __ATOMIC_RELEASE);
  }
  lw_probed = lw_all;
  lw_here = &lw_all
                 ->lw_slots[__atomic_fetch_add(&lw_all->lw_slots_taken, 1, __ATOMIC_RELAXED) %
                            LW_MOST_SLOTS]
                 .lw_place;
  *lw_probe_errno() = lw_old_errno;
}
LW_PROBE volatile struct lw_site *lw_site_at(int lw_number) {
  if (__builtin_expect(!lw_here, 0))
    lw_take_slot();
  return &lw_probed->lw_sites[lw_number];
}
/* Gives what `lw_probe_end` restores. */
LW_PROBE int lw_probe_begin(int lw_number, int lw_kind) {
  volatile struct lw_site *lw_own = lw_site_at(lw_number);
  int lw_old = *lw_here;
  if (!lw_own->lw_was_entered)
    lw_own->lw_was_entered = 1;
  if (!(lw_old & LW_IN_REGION))
    *lw_here = (lw_number + 1) | lw_kind;
  else if (!lw_own->lw_was_in_region)
    lw_own->lw_was_in_region = 1;
  return lw_old;
}
LW_PROBE void lw_probe_end(const int *lw_old) {
  if (lw_here)
    *lw_here = *lw_old;
}
LW_PROBE int lw_probe_reach(int lw_number, int lw_milestone) {
  volatile struct lw_site *lw_own = lw_site_at(lw_number);
  if (lw_probed->lw_runs_originals)
    return 0;
  __atomic_fetch_add(&lw_own->lw_reached[lw_milestone], 1, __ATOMIC_RELAXED);
  return 1;
}
LW_PROBE int lw_probe_size(int lw_number, int lw_which, __INT64_TYPE__ lw_value) {
  volatile struct lw_site *lw_own = lw_site_at(lw_number);
  int lw_is_first = lw_own->lw_sizes_seen <= lw_which;
  if (lw_is_first || lw_value < lw_own->lw_least[lw_which])
    lw_own->lw_least[lw_which] = lw_value;
  if (lw_is_first || lw_value > lw_own->lw_most[lw_which])
    lw_own->lw_most[lw_which] = lw_value;
  if (lw_is_first)
    lw_own->lw_sizes_seen = lw_which + 1;
  return 1;
}
#define lw_reach(lw_milestone) lw_probe_reach(LW_SITE, lw_milestone)
#define lw_see(lw_which, lw_value) lw_probe_size(LW_SITE, lw_which, lw_value)
#endif
#endif
