#ifndef lw_has_vectors
/* What this build offers. It decides only whether the new loops pay. */
#ifdef _OPENMP
#define lw_has_team() (LW_THREADS > 1 && !lw_team_depth())
#elif !defined lw_has_team
#define lw_has_team() 0
#endif
#if defined __AVX512F__ || !(defined __x86_64__ || defined __i386__)
#define lw_has_vectors(lw_bytes) 1
#elif defined __AVX2__
#define lw_has_vectors(lw_bytes) ((lw_bytes) <= 32)
#elif defined __SSE4_2__
#define lw_has_vectors(lw_bytes) ((lw_bytes) <= 16)
#else
#define lw_has_vectors(lw_bytes) 0
#endif
#endif
