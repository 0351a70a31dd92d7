#ifndef LW_ROUNDING
/* This thread's floating-point mode and exception flags, without a need for libm. */
#define LW_STATE static __inline__ __attribute__((__unused__))
#if defined __x86_64__ || (defined __i386__ && defined __SSE__)
#define LW_ROUNDING 0x0c006000ul
#define LW_TRAPS ((lw_mode() & 0x1f80) != 0x1f80)
LW_STATE unsigned long lw_mode(void) {
  unsigned lw_sse;
  unsigned short lw_x87;
  __asm__ __volatile__("stmxcsr %0; fnstcw %1" : "=m"(lw_sse), "=m"(lw_x87));
  return (lw_sse & ~0x3fu) | (unsigned long)lw_x87 << 16;
}
LW_STATE unsigned lw_flags(void *lw_results) {
  unsigned lw_sse;
  unsigned short lw_x87;
  __asm__ __volatile__("stmxcsr %0; fnstsw %1"
                       : "=m"(lw_sse), "=m"(lw_x87)
                       : "r"(lw_results)
                       : "memory");
  return (lw_sse | lw_x87) & 0x3d;
}
LW_STATE void lw_set_state(unsigned long lw_to, unsigned lw_raised) {
  unsigned lw_sse = (unsigned)(lw_to & 0xffff) | lw_raised;
  unsigned short lw_x87 = (unsigned short)(lw_to >> 16);
  __asm__ __volatile__("fnclex; ldmxcsr %0; fldcw %1" : : "m"(lw_sse), "m"(lw_x87) : "memory");
}
#elif defined __aarch64__
#define LW_ROUNDING 0xc00000ul
#define LW_TRAPS ((lw_mode() & 0x9f00) != 0)
LW_STATE unsigned long lw_mode(void) {
  unsigned long lw_control;
  __asm__ __volatile__("mrs %0, fpcr" : "=r"(lw_control));
  return lw_control;
}
LW_STATE unsigned lw_flags(void *lw_results) {
  unsigned long lw_status;
  __asm__ __volatile__("mrs %0, fpsr" : "=r"(lw_status) : "r"(lw_results) : "memory");
  return (unsigned)lw_status;
}
LW_STATE void lw_set_state(unsigned long lw_to, unsigned lw_raised) {
  __asm__ __volatile__("msr fpcr, %0; msr fpsr, %1"
                       :
                       : "r"(lw_to), "r"(lw_raised + 0ul)
                       : "memory");
}
#else
/* The state cannot be read, so floating-point loops keep their order and their thread. */
#define LW_ROUNDING 0ul
#define LW_TRAPS 1
#define lw_mode() 0ul
#define lw_flags(lw_results) 0u
#define lw_set_state(lw_to, lw_raised) (void)0
#endif
#endif
