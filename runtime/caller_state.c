#include "caller_state.h"

#include <errno.h>
#include <stddef.h>

// The library's functions call each other, so saves nest. Only the outermost holds the caller's
// state.
static _Thread_local lw_caller_state *outermost;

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

// Only the SSE modes matter: kernels replace `float` and `double` arithmetic, which does not use
// the x87 unit.
static lw_caller_modes modes_of(const lw_caller_state *state) {
  const unsigned rounding = 0x6000, flushing = 0x8040, exception_masks = 0x1f80;
  const unsigned control = state->sse_control_and_status;
  return (lw_caller_modes){.rounds_otherwise = (control & rounding) != 0,
                           .flushes_denormals = (control & flushing) != 0,
                           .traps = (control & exception_masks) != exception_masks};
}

#else

// A program without libm has no standard way to change or inspect its environment.
#pragma weak fegetenv
#pragma weak fesetenv
#pragma weak fegetround
__attribute__((weak)) int fegetexcept(void);

static void save_environment(lw_caller_state *state) {
  state->modes = (lw_caller_modes){.rounds_otherwise = fegetround && fegetround() != FE_TONEAREST,
                                   .traps = fegetexcept && fegetexcept() > 0};
#ifdef __aarch64__
  const unsigned long flushing = 1 << 24;
  unsigned long control = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  state->modes.flushes_denormals = (control & flushing) != 0;
#endif
  if (fegetenv && fesetenv) {
    fegetenv(&state->environment);
    fesetenv(FE_DFL_ENV);
  }
}

static lw_caller_modes modes_of(const lw_caller_state *state) {
  return state->modes;
}

static void restore_environment(const lw_caller_state *state) {
  if (fegetenv && fesetenv)
    fesetenv(&state->environment);
}

#endif

void lw_save_caller_state(lw_caller_state *state) {
  state->error_number = errno;
  save_environment(state);
  if (!outermost)
    outermost = state;
}

void lw_restore_caller_state(const lw_caller_state *state) {
  if (outermost == state)
    outermost = NULL;
  restore_environment(state);
  errno = state->error_number;
}

lw_caller_modes lw_get_caller_modes(void) {
  return modes_of(outermost);
}

void lw_set_caller_errno(int error_number) {
  outermost->error_number = error_number;
}

void lw_call_as_caller(void (*function)(void *const *), void *const *arguments) {
  lw_caller_state *state = outermost;
  lw_restore_caller_state(state);
  function(arguments);
  lw_save_caller_state(state);
}
