// Keeps the driver and the caller from seeing each other's errno and floating-point environment.
#ifndef LOOPWRIGHT_RUNTIME_CALLER_STATE_H
#define LOOPWRIGHT_RUNTIME_CALLER_STATE_H

#include <fenv.h>
#include <stdbool.h>

// How a floating-point environment differs from the default one.
typedef struct lw_caller_modes {
  bool rounds_otherwise, flushes_denormals, traps;
} lw_caller_modes;

typedef struct lw_caller_state {
  int error_number;
#ifdef __x86_64__
  unsigned x87_environment[7];
  unsigned sse_control_and_status;
#else
  fenv_t environment;
  lw_caller_modes modes;
#endif
} lw_caller_state;

// Saves the state and installs the default floating-point environment: the driver's compiler must
// not trap, and its threads inherit the environment of the thread that starts them.
void lw_save_caller_state(lw_caller_state *state);

void lw_restore_caller_state(const lw_caller_state *state);

// Saves the state now, and restores it when the enclosing block ends.
#define LW_KEEP_CALLER_STATE                                                                       \
  __attribute__((cleanup(lw_restore_caller_state))) lw_caller_state caller_state;                  \
  lw_save_caller_state(&caller_state)

// The functions below need an enclosing LW_KEEP_CALLER_STATE. They act on the state that was saved
// when the thread entered the library.

lw_caller_modes lw_get_caller_modes(void);

void lw_set_caller_errno(int error_number);

// Calls the function in the caller's state. The caller will see the changes that it makes.
void lw_call_as_caller(void (*function)(void *const *), void *const *arguments);

#endif
