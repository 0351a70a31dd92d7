// One call of a host function, with its own copies of the arguments.
#ifndef LOOPWRIGHT_RUNTIME_TASK_H
#define LOOPWRIGHT_RUNTIME_TASK_H

#include "arguments.h"
#include "command.h"

// One allocation holds this struct, then the arguments' addresses, their values and their ranges.
typedef struct lw_task {
  struct lw_task *next;
  lw_command_number number;
  const char *where;
  void (*function)(void *const *);
  void **arguments;
  LW_VECTOR(cl_event) inputs; // What a worker waits for first, and then releases.
  cl_event done;              // A user event. The task holds a reference until it has run.
  uint64_t nanoseconds;       // How long the function took.
} lw_task;

// First in, first out. It has no lock of its own.
typedef struct lw_task_queue {
  lw_task *first, *last;
} lw_task_queue;

// Copies the values, and makes room for the ranges. Sets `*size` to the bytes allocated.
lw_task *lw_allocate_task(const lw_argument_list *arguments, size_t *size);

void lw_push_task(lw_task_queue *queue, lw_task *next);

// Returns null if the queue is empty.
lw_task *lw_pop_task(lw_task_queue *queue);

// Calls the function and completes `done`, after which the region's thread may free the task.
// With `as_caller`, the function runs with the caller's errno and floating-point environment.
void lw_run_task(lw_task *self, bool as_caller);

#endif
