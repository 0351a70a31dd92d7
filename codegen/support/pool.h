#if defined __linux__ && defined __ELF__ && !defined LW_POOL
/* Threads for a build without OpenMP. All files of a program or library share one pool, so its name
   changes with its layout. The caller works too, and never waits for a thread that is not at work.
 */
#define LW_POOL static __attribute__((__unused__, __cold__))
#define LW_MOST_THREADS 256
#define LW_GET(lw_place) __atomic_load_n(&(lw_place), __ATOMIC_SEQ_CST)
#define LW_ADD(lw_place, lw_amount) __atomic_fetch_add(&(lw_place), lw_amount, __ATOMIC_SEQ_CST)
#define LW_SWAP(lw_place, lw_value) __atomic_exchange_n(&(lw_place), lw_value, __ATOMIC_SEQ_CST)
typedef void lw_task(const void *, __PTRDIFF_TYPE__, int);
extern int lw_create(void *, void *, void *(*)(void *), void *) __asm__("pthread_create");
extern int lw_join(void *, void *) __asm__("pthread_join");
extern int lw_allow_cancel(int, int *) __asm__("pthread_setcancelstate");
extern int lw_make_key(unsigned *, void (*)(void *)) __asm__("pthread_key_create");
extern int lw_drop_key(unsigned) __asm__("pthread_key_delete");
extern int lw_set_key(unsigned, const void *) __asm__("pthread_setspecific");
extern int lw_on_fork(void (*)(void), void (*)(void), void (*)(void)) __asm__("pthread_atfork");
extern int lw_block_signals(int, const void *, void *) __asm__("pthread_sigmask");
extern int lw_make_bell(void *, int, unsigned) __asm__("sem_init");
extern int lw_ring(void *) __asm__("sem_post");
extern int lw_sleep(void *) __asm__("sem_wait");
extern int lw_yield(void) __asm__("sched_yield");
extern int lw_cores(int, __SIZE_TYPE__, void *) __asm__("sched_getaffinity");
extern char *lw_setting(const char *) __asm__("getenv");
struct lw_pool {
  int lw_size, lw_is_taken, lw_workers, lw_has_key;
  unsigned lw_key;
  void *lw_threads[LW_MOST_THREADS];
  long lw_bell[8];
  /* The round is odd while a job is open. */
  unsigned lw_round __attribute__((__aligned__(128)));
  int lw_inside, lw_asleep, lw_stops, lw_members, lw_new_errno;
  unsigned lw_new_flags;
  unsigned long lw_job_mode;
  lw_task *lw_job;
  const void *lw_data;
  /* Each member starts on its own items, which it had in its cache last time, and then helps. */
  struct lw_share {
    __PTRDIFF_TYPE__ lw_next __attribute__((__aligned__(128)));
    __PTRDIFF_TYPE__ lw_end;
  } lw_shares[LW_MOST_THREADS];
};
__attribute__((__weak__, __visibility__("hidden"))) struct lw_pool lw_pool1;

LW_POOL int lw_count_threads(void) {
  const char *lw_text = lw_setting("OMP_NUM_THREADS");
  unsigned long lw_set[128];
  int lw_count = 0, lw_at, lw_old_errno = LW_ERRNO;
  for (; lw_text && *lw_text >= '0' && *lw_text <= '9' && lw_count < LW_MOST_THREADS; lw_text++)
    lw_count = 10 * lw_count + (*lw_text - '0');
  if (lw_count == 0 && lw_cores(0, sizeof lw_set, lw_set) == 0)
    for (lw_at = 0; lw_at < 128; lw_at++)
      for (; lw_set[lw_at]; lw_set[lw_at] &= lw_set[lw_at] - 1)
        lw_count++;
  LW_ERRNO = lw_old_errno;
  lw_at = 0;
  __atomic_compare_exchange_n(&lw_pool1.lw_size, &lw_at,
                              lw_count < 1                 ? 1
                              : lw_count > LW_MOST_THREADS ? LW_MOST_THREADS
                                                           : lw_count,
                              0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  return LW_GET(lw_pool1.lw_size);
}
#define LW_THREAD 0
#define LW_THREADS (LW_GET(lw_pool1.lw_size) ? LW_GET(lw_pool1.lw_size) : lw_count_threads())
#define lw_has_team() (LW_THREADS > 1)

LW_POOL void lw_idle(int lw_turns) {
  if (lw_turns > 200)
    lw_yield();
#if defined __x86_64__ || defined __i386__
  __asm__ __volatile__("pause");
#endif
}
LW_POOL void lw_take_items(int lw_member) {
  int lw_at;
  for (lw_at = 0; lw_at < lw_pool1.lw_members; lw_at++) {
    __PTRDIFF_TYPE__ lw_item, lw_of = (lw_member + lw_at) % lw_pool1.lw_members;
    while ((lw_item = LW_ADD(lw_pool1.lw_shares[lw_of].lw_next, 1)) <
           lw_pool1.lw_shares[lw_of].lw_end)
      lw_pool1.lw_job(lw_pool1.lw_data, lw_item, lw_member);
  }
}
LW_POOL void *lw_serve(void *lw_number) {
  unsigned lw_done = 0;
  int lw_turns = 0;
  while (!LW_GET(lw_pool1.lw_stops)) {
    unsigned lw_now = LW_GET(lw_pool1.lw_round);
    if (lw_now % 2 && lw_now != lw_done) {
      LW_ADD(lw_pool1.lw_inside, 1);
      if (LW_GET(lw_pool1.lw_round) == lw_now) {
        lw_set_state(lw_pool1.lw_job_mode, 0);
        LW_ERRNO = 0;
        lw_take_items((int)(__PTRDIFF_TYPE__)lw_number);
        __atomic_fetch_or(&lw_pool1.lw_new_flags, lw_flags(0), __ATOMIC_SEQ_CST);
        if (LW_ERRNO)
          LW_SWAP(lw_pool1.lw_new_errno, LW_ERRNO);
      }
      LW_ADD(lw_pool1.lw_inside, -1);
      lw_done = lw_now;
      lw_turns = 0;
    } else if (lw_turns < 4000) {
      lw_idle(lw_turns++);
    } else {
      LW_ADD(lw_pool1.lw_asleep, 1);
      if (LW_GET(lw_pool1.lw_round) == lw_now)
        lw_sleep(lw_pool1.lw_bell);
      lw_turns = 0;
    }
  }
  return 0;
}
/* The workers end with the thread that started them, so that they keep no process alive. */
LW_POOL void lw_stop_workers(void *lw_is_thread_end) {
  int lw_at, lw_state;

  while (LW_SWAP(lw_pool1.lw_is_taken, 1))
    if (lw_is_thread_end)
      lw_yield();
    else
      return;
  lw_allow_cancel(1, &lw_state);
  LW_SWAP(lw_pool1.lw_stops, 1);
  for (lw_at = 0; lw_at < lw_pool1.lw_workers; lw_at++)
    lw_ring(lw_pool1.lw_bell);
  for (lw_at = 0; lw_at < lw_pool1.lw_workers; lw_at++)
    lw_join(lw_pool1.lw_threads[lw_at], 0);
  lw_allow_cancel(lw_state, &lw_state);
  lw_pool1.lw_workers = lw_pool1.lw_stops = 0;
  /* A library that is being unloaded takes no more work, and must leave no callback behind. */
  if (lw_is_thread_end)
    LW_SWAP(lw_pool1.lw_is_taken, 0);
  else if (lw_pool1.lw_has_key)
    lw_drop_key(lw_pool1.lw_key);
}
LW_POOL __attribute__((__destructor__)) void lw_unload_pool(void) {
  lw_stop_workers(0);
}
LW_POOL void lw_forget_workers(void) {
  lw_pool1.lw_workers = lw_pool1.lw_inside = lw_pool1.lw_is_taken = lw_pool1.lw_stops = 0;
  lw_pool1.lw_round = 0;
}
/* Workers take no signal from outside, which the program may block in order to wait for it. */
LW_POOL void lw_start_workers(void) {
  unsigned long lw_blocked[32], lw_before[32];
  if (!lw_pool1.lw_has_key && lw_on_fork(0, 0, lw_forget_workers) == 0)
    lw_pool1.lw_has_key = lw_make_key(&lw_pool1.lw_key, lw_stop_workers) == 0;
  if (!lw_pool1.lw_has_key || lw_set_key(lw_pool1.lw_key, &lw_pool1) != 0 ||
      lw_make_bell(lw_pool1.lw_bell, 0, 0) != 0)
    return;
  lw_pool1.lw_asleep = 0;
  __builtin_memset(lw_blocked, 0xff, sizeof lw_blocked);
  lw_blocked[0] = ~0x440014f8ul;
  if (lw_block_signals(0, lw_blocked, lw_before) != 0)
    return;
  while (lw_pool1.lw_workers + 1 < LW_THREADS &&
         lw_create(&lw_pool1.lw_threads[lw_pool1.lw_workers], 0, lw_serve,
                   (void *)(__PTRDIFF_TYPE__)(lw_pool1.lw_workers + 1)) == 0)
    lw_pool1.lw_workers++;
  lw_block_signals(2, lw_before, 0);
}
/* Calls the task for each item, with the number of the calling member. Returns 0, having done
   nothing, if there are no threads to be had. */
LW_POOL int lw_share_items(lw_task *lw_job, const void *lw_data, __PTRDIFF_TYPE__ lw_items) {
  int lw_at, lw_members, lw_old_errno = LW_ERRNO;
  if (LW_THREADS < 2 || LW_SWAP(lw_pool1.lw_is_taken, 1))
    return 0;
  if (lw_pool1.lw_workers == 0)
    lw_start_workers();
  lw_members = lw_pool1.lw_members = lw_pool1.lw_workers + 1;
  for (lw_at = 0; lw_at < lw_members; lw_at++) {
    lw_pool1.lw_shares[lw_at].lw_next = lw_at ? lw_pool1.lw_shares[lw_at - 1].lw_end : 0;
    lw_pool1.lw_shares[lw_at].lw_end =
        lw_pool1.lw_shares[lw_at].lw_next + lw_items / lw_members + (lw_at < lw_items % lw_members);
  }
  lw_pool1.lw_job = lw_job;
  lw_pool1.lw_data = lw_data;
  lw_pool1.lw_job_mode = lw_mode();
  lw_pool1.lw_new_flags = 0;
  lw_pool1.lw_new_errno = 0;
  LW_ADD(lw_pool1.lw_round, 1);
  for (lw_at = LW_SWAP(lw_pool1.lw_asleep, 0); lw_at > 0; lw_at--)
    lw_ring(lw_pool1.lw_bell);
  LW_ERRNO = lw_old_errno;
  lw_take_items(0);
  LW_ADD(lw_pool1.lw_round, 1);
  for (lw_at = 0; LW_GET(lw_pool1.lw_inside); lw_at += lw_at <= 200)
    lw_idle(lw_at);
  if (lw_pool1.lw_new_flags & ~lw_flags(0))
    lw_set_state(lw_pool1.lw_job_mode, lw_flags(0) | lw_pool1.lw_new_flags);
  if (lw_pool1.lw_new_errno)
    LW_ERRNO = lw_pool1.lw_new_errno;
  LW_SWAP(lw_pool1.lw_is_taken, 0);
  return 1;
}
#elif !defined LW_POOL && !defined lw_share_items
#define lw_share_items(lw_job, lw_data, lw_items) 0
#endif
