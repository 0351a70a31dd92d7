#ifndef LW_DOMAIN_ERROR
#define LW_DOMAIN_ERROR
/* Does to errno what a vector's square root leaves out. */
static __inline__ __attribute__((__unused__)) void lw_domain_error(void) {
  volatile double lw_negative = -1;
  lw_negative = __builtin_sqrt(lw_negative);
}
#endif
