#include "task.h"

#include "caller_state.h"
#include "cl_error.h"

#include <string.h>
#include <time.h>

lw_task *lw_allocate_task(const lw_argument_list *arguments, size_t *size) {
  const size_t addresses = lw_padded_size(sizeof(lw_task));
  const size_t values = addresses + lw_padded_size(arguments->each.count * sizeof(void *));
  size_t next_range = *size = values + arguments->bytes.count;
  for (size_t k = 0; k < arguments->each.count; ++k)
    *size += lw_padded_size(arguments->each.items[k].range.size);

  unsigned char *memory = lw_allocate(*size, 1);
  lw_task *self = (lw_task *)memory;
  self->arguments = (void **)(memory + addresses);
  if (arguments->bytes.count > 0)
    memcpy(memory + values, arguments->bytes.items, arguments->bytes.count);
  for (size_t k = 0; k < arguments->each.count; ++k) {
    const lw_argument *argument = &arguments->each.items[k];
    // The task indexes from the buffer's start, so shift the copy's address back by its offset.
    self->arguments[k] = argument->buffer
                             ? (void *)((uintptr_t)memory + next_range - argument->range.offset)
                             : memory + values + argument->offset;
    next_range += lw_padded_size(argument->range.size);
  }
  return self;
}

void lw_push_task(lw_task_queue *queue, lw_task *next) {
  *(queue->first ? &queue->last->next : &queue->first) = next;
  queue->last = next;
}

lw_task *lw_pop_task(lw_task_queue *queue) {
  lw_task *first = queue->first;
  if (first)
    queue->first = first->next;
  return first;
}

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void lw_run_task(lw_task *self, bool as_caller) {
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
