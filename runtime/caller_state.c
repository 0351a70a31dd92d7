#include "caller_state.h"

#include <errno.h>

// The functions of <fenv.h> live in libm, which users need not link.
#ifdef __x86_64__

static void save_environment(lw_caller_state *state) {
  const unsigned short x87_default = 0x037f;
  const unsigned sse_default = 0x1f80;
  __asm__ volatile("fnstenv %0" : "=m"(state->x87_environment));
  __asm__ volatile("stmxcsr %0" : "=m"(state->sse_control_and_status));
  __asm__ volatile("fldcw %0" : : "m"(x87_default));
  __asm__ volatile("ldmxcsr %0" : : "m"(sse_default));
}

static void restore_environment(const lw_caller_state *state) {
  __asm__ volatile("fldenv %0" : : "m"(state->x87_environment));
  __asm__ volatile("ldmxcsr %0" : : "m"(state->sse_control_and_status));
}

#else

// A program without libm has no standard way to change or inspect its environment.
#pragma weak fegetenv
#pragma weak fesetenv

static void save_environment(lw_caller_state *state) {
  if (fegetenv && fesetenv) {
    fegetenv(&state->environment);
    fesetenv(FE_DFL_ENV);
  }
}

static void restore_environment(const lw_caller_state *state) {
  if (fegetenv && fesetenv)
    fesetenv(&state->environment);
}

#endif

void lw_save_caller_state(lw_caller_state *state) {
  state->error_number = errno;
  save_environment(state);
}

void lw_restore_caller_state(const lw_caller_state *state) {
  restore_environment(state);
  errno = state->error_number;
}
