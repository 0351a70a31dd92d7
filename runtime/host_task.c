#include "host_task.h"

#include "caller_state.h"
#include "cl_error.h"
#include "region.h"
#include "thread.h"
#include "transfer.h"
#include "wait.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

// The start of one allocation, which goes on with the arguments' addresses, values and ranges.
typedef struct lw_task {
  struct lw_task *next;
  lw_command_number number;
  const char *where;
  void (*function)(void *const *);
  void **arguments;
  LW_VECTOR(cl_event) inputs; // Only for the worker.
  cl_event done;
  uint64_t nanoseconds;
} task;

struct lw_worker {
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  lw_task_queue tasks;
  bool must_stop;
};

static void push(lw_task_queue *queue, task *next) {
  *(queue->first ? &queue->last->next : &queue->first) = next;
  queue->last = next;
}

// Returns null if the queue is empty.
static task *pop(lw_task_queue *queue) {
  task *first = queue->first;
  if (first)
    queue->first = first->next;
  return first;
}

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void wait_for_inputs(task *self) {
  if (self->inputs.count > 0)
    lw_check(self->where, "clWaitForEvents",
             clWaitForEvents((cl_uint)self->inputs.count, self->inputs.items));
  for (size_t k = 0; k < self->inputs.count; ++k)
    clReleaseEvent(self->inputs.items[k]);
  free(self->inputs.items);
}

static void run(task *self, bool as_caller) {
  const uint64_t start = now();
  if (as_caller)
    lw_call_as_caller(self->function, self->arguments);
  else
    self->function(self->arguments);
  self->nanoseconds = now() - start;

  // Once the event is set, the task may be freed.
  const char *where = self->where;
  cl_event done = self->done;
  lw_check(where, "clSetUserEventStatus", clSetUserEventStatus(done, CL_COMPLETE));
  clReleaseEvent(done);
}

void lw_run_calls_through(lw_region *region, lw_command_number last) {
  lw_task_queue *calls = &region->host_tasks.calls;
  while (calls->first && calls->first->number <= last) {
    task *next = pop(calls);
    lw_wait_for_inputs(region, next->number);
    run(next, true);
  }
}

static void *work(void *argument) {
  lw_worker *self = argument;
  for (;;) {
    pthread_mutex_lock(&self->lock);
    while (!self->tasks.first && !self->must_stop)
      pthread_cond_wait(&self->changed, &self->lock);
    task *next = pop(&self->tasks);
    pthread_mutex_unlock(&self->lock);
    if (!next)
      return NULL;
    wait_for_inputs(next);
    run(next, false);
  }
}

static lw_worker *worker_of(lw_region *region) {
  if (!region->host_tasks.worker) {
    lw_worker *worker = region->host_tasks.worker = lw_allocate(1, sizeof *worker);
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    worker->thread = lw_start_thread(region->where, work, worker);
  }
  return region->host_tasks.worker;
}

static void hand_over(lw_worker *worker, task *next) {
  pthread_mutex_lock(&worker->lock);
  push(&worker->tasks, next);
  pthread_cond_signal(&worker->changed);
  pthread_mutex_unlock(&worker->lock);
}

void lw_stop_worker(lw_worker *worker) {
  if (!worker)
    return;
  pthread_mutex_lock(&worker->lock);
  worker->must_stop = true;
  pthread_cond_signal(&worker->changed);
  pthread_mutex_unlock(&worker->lock);
  pthread_join(worker->thread, NULL);
  pthread_cond_destroy(&worker->changed);
  pthread_mutex_destroy(&worker->lock);
  free(worker);
}

// Copies the values, and makes room for the ranges. Sets `*size` to the bytes allocated.
static task *allocate_task(const lw_argument_list *arguments, size_t *size) {
  const size_t addresses = lw_padded_size(sizeof(task));
  const size_t values = addresses + lw_padded_size(arguments->each.count * sizeof(void *));
  size_t next_range = *size = values + arguments->bytes.count;
  for (size_t k = 0; k < arguments->each.count; ++k)
    *size += lw_padded_size(arguments->each.items[k].range.size);

  unsigned char *memory = lw_allocate(*size, 1);
  task *self = (task *)memory;
  self->arguments = (void **)(memory + addresses);
  if (arguments->bytes.count > 0)
    memcpy(memory + values, arguments->bytes.items, arguments->bytes.count);
  for (size_t k = 0; k < arguments->each.count; ++k) {
    const lw_argument *argument = &arguments->each.items[k];
    // A range's address is where the start of its buffer would be.
    self->arguments[k] = argument->buffer
                             ? (void *)((uintptr_t)memory + next_range - argument->range.offset)
                             : memory + values + argument->offset;
    next_range += lw_padded_size(argument->range.size);
  }
  return self;
}

// Moves the task's ranges in, or the written ones out, each behind `first`. Afterwards `*all` names
// them and `first`.
static void transfer_ranges(lw_region *region, const task *self, bool inwards, lw_event first,
                            lw_event *all) {
  lw_event *copied = &region->host_tasks.copied;
  lw_after(region, first);
  lw_skip_command(region, all);
  for (size_t k = 0; k < region->arguments.each.count; ++k) {
    const lw_argument *argument = &region->arguments.each.items[k];
    if (!argument->buffer || !(inwards || argument->is_written))
      continue;
    void *copy = (void *)((uintptr_t)self->arguments[k] + argument->range.offset);
    lw_after(region, first);
    if (inwards)
      lw_enqueue_read(region, copied, argument->buffer, argument->range, copy);
    else
      lw_enqueue_write(region, copied, argument->buffer, argument->range, copy);
    lw_after(region, *all);
    lw_after(region, *copied);
    lw_skip_command(region, all);
  }
}

static void enqueue_task(lw_region *region, task *self, const char *name, bool is_for_caller) {
  lw_host_tasks *tasks = &region->host_tasks;
  lw_after(region, tasks->latest);
  // A simulator runs commands on the thread that waits, and hangs behind a user event.
  const bool runs_now = region->device->is_simulator;
  if (runs_now)
    lw_wait_for_commands(region, lw_reduce_wait_list(&region->edges));
  const lw_placement at = lw_begin_command(region);
  for (cl_uint k = 0; !runs_now && !is_for_caller && k < at.wait_count; ++k) {
    lw_check(self->where, "clRetainEvent", clRetainEvent(at.wait_list[k]));
    LW_APPEND(self->inputs, at.wait_list[k]);
  }
  lw_flush_queues(region);
  cl_int error = CL_SUCCESS;
  self->done = clCreateUserEvent(region->device->context, &error);
  lw_command *command =
      lw_end_command(region, &tasks->latest, LW_COMMAND_HOST, name, error, self->done);
  command->host_nanoseconds = &self->nanoseconds;
  self->number = command->number;
  lw_check(self->where, "clRetainEvent", clRetainEvent(self->done));
  if (runs_now)
    run(self, is_for_caller);
  else if (is_for_caller)
    push(&tasks->calls, self);
  else
    hand_over(worker_of(region), self);
}

static void add_task(lw_region *self, lw_event *done, const char *name,
                     void (*function)(void *const *), bool is_for_caller) {
  LW_KEEP_CALLER_STATE;
  lw_host_tasks *tasks = &self->host_tasks;
  size_t size = 0;
  task *next = allocate_task(&self->arguments, &size);
  next->where = self->graph.where;
  next->function = function;

  lw_skip_command(self, &tasks->wait_list);
  transfer_ranges(self, next, true, tasks->wait_list, done);
  lw_after(self, *done);
  enqueue_task(self, next, name, is_for_caller);
  transfer_ranges(self, next, false, tasks->latest, done);
  lw_free_after_commands(&self->graph, next, size);
  lw_clear_arguments(&self->arguments);
}

void lw_host_task(lw_region *self, lw_event *done, const char *name,
                  void (*function)(void *const *)) {
  add_task(self, done, name, function, false);
}

void lw_host_call(lw_region *self, lw_event *done, const char *name,
                  void (*function)(void *const *)) {
  add_task(self, done, name, function, true);
}
