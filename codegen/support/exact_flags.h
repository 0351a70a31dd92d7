#ifndef LW_EXACT_FLAGS
/* Clang takes exception flags not to matter, and would undo what keeps idle lanes from them. */
#if defined __clang__ && __clang_major__ >= 16 && !defined __FAST_MATH__ &&                        \
    (defined __x86_64__ || defined __aarch64__)
#define LW_EXACT_FLAGS _Pragma("clang fp exceptions(maytrap)")
#else
#define LW_EXACT_FLAGS
#endif
#endif
