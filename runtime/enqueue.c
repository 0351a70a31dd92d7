#include "enqueue.h"

#include "caller_state.h"
#include "flush.h"
#include "region.h"
#include "wait.h"

#include <stdlib.h>

enum {
  // A flush can cost a GPU's driver as much as a launch.
  COMMANDS_PER_FLUSH = 16,
  // How often finished commands are retired.
  COMMANDS_PER_SWEEP = 32,
  // How far the host may run ahead. At either limit it waits for the older half.
  MAX_PENDING_COMMANDS = 2048,
  MAX_OWNED_BYTES = 256 << 20,
  // A skipped command with a longer wait list becomes a marker. Otherwise the list could grow
  // without bound in a loop.
  MAX_PASSED_ON_EDGES = 32
};

// Retires finished commands, and waits if the host is too far ahead of the device.
static void stay_near_device(lw_region *region) {
  lw_graph *graph = &region->graph;
  if (graph->last_number % COMMANDS_PER_SWEEP == 0)
    lw_retire_finished_commands(region->where, graph, &region->trace);
  const size_t pending = graph->commands.count - graph->oldest;
  // Waiting behind an unset signal could deadlock: the caller may set it only after enqueueing
  // more.
  if ((pending >= MAX_PENDING_COMMANDS || graph->owned_bytes >= MAX_OWNED_BYTES) &&
      !lw_any_signal_unset(&region->signals))
    lw_wait_through(region, graph->last_number - pending / 2);
}

// Prefers a queue whose last command is in the wait list, so that a chain stays in one queue.
// Otherwise takes the queues in turn.
static unsigned choose_queue(lw_queue_choice *choice, const lw_command_set *after,
                             unsigned queue_count) {
  for (size_t edge = after->count; edge-- > 0;)
    for (unsigned k = 0; k < queue_count; ++k)
      if (choice->last_in_queue[k] == after->items[edge].number)
        return k;
  return choice->next_spare++ % queue_count;
}

lw_placement lw_begin_command(lw_region *region) {
  lw_graph *graph = &region->graph;
  stay_near_device(region);
  const lw_command_set *after = lw_reduce_wait_list(&region->edges);
  graph->wait_list.count = 0;
  for (size_t k = 0; k < after->count; ++k)
    lw_add_to_wait_list(graph, after->items[k].number);
  lw_queue_choice *choice = &region->queue_choice;
  choice->current = choose_queue(choice, after, region->queues->count);
  return (lw_placement){region->queues->items[choice->current], (cl_uint)graph->wait_list.count,
                        graph->wait_list.count ? graph->wait_list.items : NULL};
}

lw_command *lw_end_command(lw_region *region, lw_event *done, lw_command_kind kind,
                           const char *subject, cl_int error, cl_event event) {
  lw_graph *graph = &region->graph;
  lw_command command = {++graph->last_number, kind, subject, region->command_where, event};
  if (error != CL_SUCCESS)
    lw_die_of_command(&command, "was refused", error);
  const lw_command_set *after = &region->edges.next.commands;
  for (size_t k = 0; k < after->count; ++k)
    LW_APPEND(command.after, after->items[k].number);
  LW_APPEND(graph->commands, command);
  lw_name_command(region->where, &region->edges, done, command.number);

  if (kind < LW_COMMAND_HOST) {
    lw_queue_choice *choice = &region->queue_choice;
    choice->last_in_queue[choice->current] = command.number;
    // A queue must be flushed before another waits for one of its events.
    if (region->queues->count > 1 || command.number % COMMANDS_PER_FLUSH == 1)
      lw_flush_queue(region, choice->current);
  }
  return &graph->commands.items[graph->commands.count - 1];
}

static void enqueue_marker(lw_region *region, lw_event *done, lw_command_kind kind,
                           const char *subject) {
  const lw_placement at = lw_begin_command(region);
  cl_event event = NULL;
  const cl_int error = clEnqueueMarkerWithWaitList(at.queue, at.wait_count, at.wait_list, &event);
  lw_end_command(region, done, kind, subject, error, event);
}

void lw_skip_command(lw_region *region, lw_event *done) {
  // A marker is the last resort: on PoCL it also waits for unrelated commands.
  if (lw_reduce_wait_list(&region->edges)->count > MAX_PASSED_ON_EDGES)
    enqueue_marker(region, done, LW_COMMAND_JOIN, "wait list");
  else
    lw_name_wait_list(region->where, &region->edges, done);
}

// OpenCL's own barrier would cover one queue, and no user event.
void lw_barrier(lw_region *self, lw_event *done) {
  LW_KEEP_CALLER_STATE;
  const lw_command_number first =
      lw_max((lw_index)lw_oldest_pending(&self->graph), (lw_index)self->edges.barrier);
  for (lw_command_number number = first; number <= self->graph.last_number; ++number)
    LW_APPEND(self->edges.next.commands, ((lw_command_name){number, LW_NO_EVENT}));
  enqueue_marker(self, done, LW_COMMAND_BARRIER, "all");
  self->edges.barrier = self->graph.last_number;
}

lw_signal *lw_user_event(lw_region *self, lw_event *done, const char *name) {
  LW_KEEP_CALLER_STATE;
  // A user event takes no wait list, so set the list aside for the command after it.
  const lw_frontier waiting = self->edges.next;
  self->edges.next = (lw_frontier){0};
  cl_int error = CL_SUCCESS;
  cl_event event = clCreateUserEvent(self->device->context, &error);
  const lw_command *command = lw_end_command(self, done, LW_COMMAND_USER, name, error, event);
  free(self->edges.next.commands.items);
  free(self->edges.next.behind.items);
  self->edges.next = waiting;
  return lw_add_signal(self->where, &self->signals, command);
}
