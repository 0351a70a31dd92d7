#ifndef LW_THREAD
#ifdef _OPENMP
extern int lw_thread(void) LW_SYMBOL("omp_get_thread_num");
extern int lw_team_size(void) LW_SYMBOL("omp_get_num_threads");
#define LW_THREAD lw_thread()
#define LW_THREADS lw_most_threads()
#else
#define LW_THREAD 0
#define LW_THREADS 1
#endif
#endif
