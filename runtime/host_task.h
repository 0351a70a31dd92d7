// Host code as commands of the graph.
//
// A task works on copies of the ranges that it is given, so it shares no memory with the device.
// A thread waits for those copies, runs the task and sets its user event. For lw_host_task that is
// the region's own thread, so what depends on the task is released however the caller spends the
// meantime. For lw_host_call it is the caller's, as soon as that would wait anyway.
#ifndef LOOPWRIGHT_RUNTIME_HOST_TASK_H
#define LOOPWRIGHT_RUNTIME_HOST_TASK_H

#include "edges.h"

typedef struct lw_worker lw_worker;

typedef struct lw_task_queue {
  struct lw_task *first, *last;
} lw_task_queue;

typedef struct lw_host_tasks {
  lw_worker *worker;                  // Null until a task needs it.
  lw_task_queue calls;                // What the caller's thread has yet to run.
  lw_event wait_list, copied, latest; // For the stages of a task.
} lw_host_tasks;

// Runs the calls among the commands up to `last`. Any of those commands may be waiting for them.
void lw_run_calls_through(lw_region *region, lw_command_number last);

// All tasks must have finished. The worker may be null.
void lw_stop_worker(lw_worker *worker);

#endif
