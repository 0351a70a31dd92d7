// Enqueues host functions as commands.
//
// A task works on copies of its ranges, so it shares no memory with the device. A thread waits for
// the copies, runs the task and sets its user event. For lw_host_task that is the region's worker,
// so later commands start without the caller's help. For lw_host_call it is the caller's own
// thread, during its next wait for this or a later command (see wait.c).
#include "caller_state.h"
#include "cl_error.h"
#include "enqueue.h"
#include "flush.h"
#include "region.h"
#include "transfer.h"
#include "wait.h"

// Enqueues reads of the task's ranges if `inwards`, and else writes of the written ones. Each waits
// for `first`. Afterwards `*all` names these transfers and `first`.
static void transfer_ranges(lw_region *region, const lw_task *self, bool inwards, lw_event first,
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

static lw_worker *worker_of(lw_region *region) {
  if (!region->host_tasks.worker)
    region->host_tasks.worker = lw_start_worker(region->where);
  return region->host_tasks.worker;
}

static void enqueue_task(lw_region *region, lw_task *self, const char *name, bool is_for_caller) {
  lw_host_tasks *tasks = &region->host_tasks;
  lw_after(region, tasks->latest);
  // A simulator would hang behind the task's unset user event, so there the task runs at once.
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
    lw_run_task(self, is_for_caller);
  else if (is_for_caller)
    lw_push_task(&tasks->calls, self);
  else
    lw_hand_over_task(worker_of(region), self);
}

static void add_task(lw_region *self, lw_event *done, const char *name,
                     void (*function)(void *const *), bool is_for_caller) {
  LW_KEEP_CALLER_STATE;
  lw_host_tasks *tasks = &self->host_tasks;
  size_t size = 0;
  lw_task *next = lw_allocate_task(&self->arguments, &size);
  next->where = self->command_where;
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
