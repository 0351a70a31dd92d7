// A region's user events, which any thread may set. They have nothing to do with POSIX signals.
#ifndef LOOPWRIGHT_RUNTIME_SIGNALS_H
#define LOOPWRIGHT_RUNTIME_SIGNALS_H

#include "command.h"
#include "loopwright/runtime.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct lw_signals {
  pthread_mutex_t lock;
  // Wakes the watchdog when a signal has failed or the wait is over.
  pthread_cond_t changed;
  LW_VECTOR(lw_signal *) all;
  size_t unset; // Includes those that have failed.
  // The first signal that failed, or zero. The driver is not told of a failure, since PoCL would
  // hang or run the commands that wait for it.
  lw_command_number failed;
} lw_signals;

void lw_init_signals(lw_signals *signals);

// Returns a new signal that finishes `command`, a user event. `where` names the region.
lw_signal *lw_add_signal(const char *where, lw_signals *signals, const lw_command *command);

bool lw_any_signal_unset(lw_signals *signals);
void lw_free_signals(lw_signals *signals);

#endif
