// Ends the program, with a list of the pending commands, when a wait times out or a user event
// fails. OpenCL's own wait has no time limit, so a second thread watches the clock and the signals.
#ifndef LOOPWRIGHT_RUNTIME_WATCHDOG_H
#define LOOPWRIGHT_RUNTIME_WATCHDOG_H

#include "graph.h"
#include "signals.h"

typedef struct lw_watchdog {
  const char *where; // Names the region.
  const lw_graph *graph;
  lw_signals *signals;
  unsigned timeout_ms;
  bool has_thread;
  pthread_t thread;
  bool has_ended; // Whether the wait is over. Guarded by the signals' lock.
} lw_watchdog;

// Call it before waiting for the graph's wait list. Dies if a user event has already failed. Starts
// a thread only if the list is not empty, and there is a time limit or an unset user event. That
// thread reads the graph, which must not change until lw_stop_watchdog returns.
void lw_start_watchdog(lw_watchdog *dog, const char *where, const lw_graph *graph,
                       lw_signals *signals);

void lw_stop_watchdog(lw_watchdog *dog);

#endif
