#include "graph.h"

#include "region.h"
#include "report.h"

#include <stdlib.h>

enum {
  // A flush can cost a GPU's driver as much as a launch.
  COMMANDS_PER_FLUSH = 16,
  MIN_COMMANDS_PER_SWEEP = 64,
  // Skipped commands that wait for each other in a loop would otherwise gather edges for ever.
  MAX_PASSED_ON_EDGES = 32
};

static const struct {
  const char *name, *call;
} kinds[] = {
    [LW_COMMAND_UPLOAD] = {"upload", "clEnqueueWriteBuffer"},
    [LW_COMMAND_KERNEL] = {"kernel", "clEnqueueNDRangeKernel"},
    [LW_COMMAND_DOWNLOAD] = {"download", "clEnqueueReadBuffer"},
    [LW_COMMAND_MAP] = {"map", "clEnqueueMapBuffer"},
    [LW_COMMAND_UNMAP] = {"unmap", "clEnqueueUnmapMemObject"},
    [LW_COMMAND_JOIN] = {"join", "clEnqueueMarkerWithWaitList"},
};

const char *lw_command_kind_name(lw_command_kind kind) {
  return kinds[kind].name;
}

static bool contains(const lw_command_set *set, lw_command_number number) {
  for (size_t k = 0; k < set->count; ++k)
    if (set->items[k] == number)
      return true;
  return false;
}

static lw_command_set *commands_named_by(lw_region *region, lw_event event) {
  if (event < 1 || (size_t)event > region->graph.variables.count)
    lw_die("%s: event %d does not belong to this region", region->where, event);
  return &region->graph.variables.items[event - 1];
}

// Returns the emptied set behind `*variable`, creating it on first use.
static lw_command_set *reset_variable(lw_region *region, lw_event *variable) {
  if (*variable == LW_NO_EVENT) {
    LW_APPEND(region->graph.variables, (lw_command_set){0});
    *variable = (lw_event)region->graph.variables.count;
  }
  lw_command_set *set = commands_named_by(region, *variable);
  set->count = 0;
  return set;
}

void lw_after(lw_region *self, lw_event earlier) {
  if (earlier == LW_NO_EVENT)
    return;
  const lw_command_set *named = commands_named_by(self, earlier);
  for (size_t k = 0; k < named->count; ++k)
    if (!contains(&self->graph.next_after, named->items[k]))
      LW_APPEND(self->graph.next_after, named->items[k]);
}

static int compare_number_with_command(const void *key, const void *command) {
  const lw_command_number a = *(const lw_command_number *)key;
  const lw_command_number b = ((const lw_command *)command)->number;
  return (a > b) - (a < b);
}

const lw_command *lw_find_pending(const lw_graph *graph, lw_command_number number) {
  if (graph->pending.count == 0)
    return NULL;
  return bsearch(&number, graph->pending.items, graph->pending.count, sizeof(lw_command),
                 compare_number_with_command);
}

static _Noreturn void die_of_command(const lw_region *region, lw_command_kind kind,
                                     const char *subject, const char *when, cl_int error) {
  lw_die("%s: %s '%s' %s: %s", region->where, kinds[kind].name, subject, when,
         lw_describe_failure(kinds[kind].call, error));
}

cl_int lw_poll_command(const lw_region *region, const lw_command *command) {
  cl_int status = CL_QUEUED;
  lw_check(region->where, "clGetEventInfo",
           clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                          NULL));
  if (status < 0)
    die_of_command(region, command->kind, command->subject, "did not complete", status);
  return status;
}

void lw_retire_finished_commands(lw_region *region) {
  lw_graph *graph = &region->graph;
  size_t kept = 0;
  for (size_t k = 0; k < graph->pending.count; ++k) {
    const lw_command *command = &graph->pending.items[k];
    if (lw_poll_command(region, command) != CL_COMPLETE) {
      graph->pending.items[kept++] = *command;
      continue;
    }
    lw_trace_command(&region->trace, command);
    clReleaseEvent(command->event);
    free(command->after.items);
  }
  graph->pending.count = kept;
  // Doubling keeps the polls per command constant however far the host runs ahead.
  graph->next_sweep_at = 2 * kept;
}

// A chain stays in one in-order queue; anything else takes the queues in turn.
static unsigned choose_queue(lw_graph *graph, unsigned queue_count) {
  for (unsigned k = 0; k < queue_count; ++k)
    if (contains(&graph->next_after, graph->last_in_queue[k]))
      return k;
  return graph->next_spare_queue++ % queue_count;
}

lw_placement lw_begin_command(lw_region *region) {
  lw_graph *graph = &region->graph;
  if (graph->pending.count >= graph->next_sweep_at + MIN_COMMANDS_PER_SWEEP)
    lw_retire_finished_commands(region);

  graph->wait_list.count = 0;
  for (size_t k = 0; k < graph->next_after.count; ++k) {
    const lw_command *earlier = lw_find_pending(graph, graph->next_after.items[k]);
    if (earlier)
      LW_APPEND(graph->wait_list, earlier->event);
  }
  graph->chosen_queue = choose_queue(graph, region->device->queue_count);
  pthread_mutex_lock(&region->device->enqueue_lock);
  return (lw_placement){region->device->queues[graph->chosen_queue],
                        (cl_uint)graph->wait_list.count,
                        graph->wait_list.count ? graph->wait_list.items : NULL};
}

void lw_end_command(lw_region *region, lw_event *done, lw_command_kind kind, const char *subject,
                    cl_int error, cl_event event) {
  lw_graph *graph = &region->graph;
  lw_device *device = region->device;
  pthread_mutex_unlock(&device->enqueue_lock);
  if (error != CL_SUCCESS)
    die_of_command(region, kind, subject, "was refused", error);

  const lw_command command = {++graph->last_number, kind, subject, event, graph->next_after};
  graph->next_after = (lw_command_set){0};
  graph->last_in_queue[graph->chosen_queue] = command.number;
  LW_APPEND(graph->pending, command);
  lw_command_set *named = reset_variable(region, done);
  LW_APPEND(*named, command.number);

  // A queue must be flushed before another waits for one of its events.
  if (device->queue_count > 1 || command.number % COMMANDS_PER_FLUSH == 1)
    lw_check(region->where, "clFlush", clFlush(device->queues[graph->chosen_queue]));
}

void lw_skip_command(lw_region *region, lw_event *done) {
  lw_graph *graph = &region->graph;
  // A marker is the last resort: on PoCL it also waits for unrelated commands.
  if (graph->next_after.count > MAX_PASSED_ON_EDGES) {
    const lw_placement at = lw_begin_command(region);
    cl_event event = NULL;
    const cl_int error = clEnqueueMarkerWithWaitList(at.queue, at.wait_count, at.wait_list, &event);
    lw_end_command(region, done, LW_COMMAND_JOIN, "wait list", error, event);
    return;
  }
  lw_command_set *named = reset_variable(region, done);
  const lw_command_set emptied = *named;
  *named = graph->next_after;
  graph->next_after = emptied;
}

void lw_free_graph(lw_graph *graph) {
  for (size_t k = 0; k < graph->variables.count; ++k)
    free(graph->variables.items[k].items);
  free(graph->variables.items);
  free(graph->pending.items);
  free(graph->next_after.items);
  free(graph->wait_list.items);
}
