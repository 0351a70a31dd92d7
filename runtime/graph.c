#include "graph.h"

#include "caller_state.h"
#include "cl_error.h"
#include "region.h"
#include "report.h"
#include "wait.h"

#include <stdlib.h>
#include <string.h>

enum {
  // A flush can cost a GPU's driver as much as a launch.
  COMMANDS_PER_FLUSH = 16,
  COMMANDS_PER_SWEEP = 32,
  // How far the host may run ahead. At either limit it waits for the older half.
  MAX_PENDING_COMMANDS = 2048,
  MAX_OWNED_BYTES = 256 << 20,
  // Skipped commands that wait for each other in a loop would otherwise gather edges for ever.
  MAX_PASSED_ON_EDGES = 32
};

static const struct {
  const char *name, *call;
} kinds[] = {
    [LW_COMMAND_UPLOAD] = {"upload", "clEnqueueWriteBuffer"},
    [LW_COMMAND_KERNEL] = {"kernel", "clEnqueueNDRangeKernel"},
    [LW_COMMAND_DOWNLOAD] = {"download", "clEnqueueReadBuffer"},
    [LW_COMMAND_COPY] = {"copy", "clEnqueueCopyBuffer"},
    [LW_COMMAND_MAP] = {"map", "clEnqueueMapBuffer"},
    [LW_COMMAND_UNMAP] = {"unmap", "clEnqueueUnmapMemObject"},
    [LW_COMMAND_JOIN] = {"join", "clEnqueueMarkerWithWaitList"},
    [LW_COMMAND_BARRIER] = {"barrier", "clEnqueueMarkerWithWaitList"},
    [LW_COMMAND_HOST] = {"host task", "clCreateUserEvent"},
    [LW_COMMAND_USER] = {"user event", "clCreateUserEvent"},
};

const char *lw_command_kind_name(lw_command_kind kind) {
  return kinds[kind].name;
}

void lw_at(lw_region *self, const char *where) {
  self->graph.where = where;
}

lw_command_number lw_oldest_pending(const lw_graph *graph) {
  return graph->last_number + 1 - (graph->commands.count - graph->oldest);
}

const lw_command *lw_find_pending(const lw_graph *graph, lw_command_number number) {
  const lw_command_number oldest = lw_oldest_pending(graph);
  return number < oldest ? NULL : &graph->commands.items[graph->oldest + (number - oldest)];
}

static _Noreturn void die_of_command(const lw_command *command, const char *when, cl_int error) {
  lw_die("%s: %s '%s' %s: %s", command->where, kinds[command->kind].name, command->subject, when,
         lw_describe_failure(kinds[command->kind].call, error));
}

cl_int lw_poll_command(const lw_region *region, const lw_command *command) {
  cl_int status = CL_QUEUED;
  lw_check(region->where, "clGetEventInfo",
           clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                          NULL));
  if (status < 0)
    die_of_command(command, "did not complete", status);
  return status;
}

void lw_retire_finished_commands(lw_region *region) {
  lw_graph *graph = &region->graph;
  for (; graph->oldest < graph->commands.count; ++graph->oldest) {
    const lw_command *command = &graph->commands.items[graph->oldest];
    if (lw_poll_command(region, command) != CL_COMPLETE)
      break;
    lw_trace_command(&region->trace, region->where, command);
    clReleaseEvent(command->event);
    free(command->after.items);
    free(command->owned);
    graph->owned_bytes -= command->owned_bytes;
  }
  if (2 * graph->oldest > graph->commands.count) {
    graph->commands.count -= graph->oldest;
    memmove(graph->commands.items, graph->commands.items + graph->oldest,
            graph->commands.count * sizeof(lw_command));
    graph->oldest = 0;
  }
}

static void stay_near_device(lw_region *region) {
  const lw_graph *graph = &region->graph;
  if (graph->last_number % COMMANDS_PER_SWEEP == 0)
    lw_retire_finished_commands(region);
  const size_t pending = graph->commands.count - graph->oldest;
  // The caller may mean to set a signal only after it has enqueued more.
  if ((pending >= MAX_PENDING_COMMANDS || graph->owned_bytes >= MAX_OWNED_BYTES) &&
      !lw_any_signal_unset(&region->signals))
    lw_wait_through(region, graph->last_number - pending / 2);
}

// A chain stays in one in-order queue; anything else takes the queues in turn.
static unsigned choose_queue(lw_graph *graph, const lw_command_set *after, unsigned queue_count) {
  for (size_t edge = after->count; edge-- > 0;)
    for (unsigned k = 0; k < queue_count; ++k)
      if (graph->last_in_queue[k] == after->items[edge].number)
        return k;
  return graph->next_spare_queue++ % queue_count;
}

lw_placement lw_begin_command(lw_region *region) {
  lw_graph *graph = &region->graph;
  stay_near_device(region);
  const lw_command_set *after = lw_reduce_wait_list(&region->edges);
  graph->wait_list.count = 0;
  for (size_t k = 0; k < after->count; ++k) {
    const lw_command *earlier = lw_find_pending(graph, after->items[k].number);
    if (earlier)
      LW_APPEND(graph->wait_list, earlier->event);
  }
  graph->chosen_queue = choose_queue(graph, after, region->queues->count);
  return (lw_placement){region->queues->items[graph->chosen_queue], (cl_uint)graph->wait_list.count,
                        graph->wait_list.count ? graph->wait_list.items : NULL};
}

static void flush_queue(lw_region *region, unsigned queue) {
  if (!region->device->is_simulator || !lw_any_signal_unset(&region->signals))
    lw_check(region->where, "clFlush", clFlush(region->queues->items[queue]));
}

void lw_flush_queues(lw_region *region) {
  for (unsigned k = 0; k < region->queues->count; ++k)
    flush_queue(region, k);
}

lw_command *lw_end_command(lw_region *region, lw_event *done, lw_command_kind kind,
                           const char *subject, cl_int error, cl_event event) {
  lw_graph *graph = &region->graph;
  lw_command command = {++graph->last_number, kind, subject, graph->where, event};
  if (error != CL_SUCCESS)
    die_of_command(&command, "was refused", error);
  const lw_command_set *after = &region->edges.next.commands;
  for (size_t k = 0; k < after->count; ++k)
    LW_APPEND(command.after, after->items[k].number);
  LW_APPEND(graph->commands, command);
  lw_name_command(region, done, command.number);

  if (kind < LW_COMMAND_HOST) {
    graph->last_in_queue[graph->chosen_queue] = command.number;
    // A queue must be flushed before another waits for one of its events.
    if (region->queues->count > 1 || command.number % COMMANDS_PER_FLUSH == 1)
      flush_queue(region, graph->chosen_queue);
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
    lw_name_wait_list(region, done);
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

void lw_free_after_commands(lw_graph *graph, void *memory, size_t bytes) {
  lw_command *latest = &graph->commands.items[graph->commands.count - 1];
  latest->owned = memory;
  latest->owned_bytes = bytes;
  graph->owned_bytes += bytes;
}

void lw_free_graph(lw_graph *graph) {
  free(graph->commands.items);
  free(graph->wait_list.items);
}
