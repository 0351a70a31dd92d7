#include "wait.h"

#include "caller_state.h"
#include "cl_error.h"
#include "flush.h"
#include "region.h"
#include "watchdog.h"

// Blocks until the events in the graph's wait list have finished. Every wait goes through here.
static void block(lw_region *region) {
  lw_graph *graph = &region->graph;
  lw_watchdog dog;
  lw_start_watchdog(&dog, region->where, graph, &region->signals);
  if (graph->wait_list.count == 0) {
    lw_stop_watchdog(&dog);
    return;
  }

  lw_flush_queues(region);
  // A command enqueued behind one that had already failed may never finish, so look first.
  lw_check_pending(region->where, graph);
  // Not clFinish, which does not report a failed command.
  const cl_int error = clWaitForEvents((cl_uint)graph->wait_list.count, graph->wait_list.items);
  lw_stop_watchdog(&dog);

  // The error does not say which command failed, but polling does.
  if (error != CL_SUCCESS)
    lw_check_pending(region->where, graph);
  lw_check(region->where, "clWaitForEvents", error);
  lw_retire_finished_commands(region->where, graph, &region->trace);
}

static void add_all_to_wait_list(lw_graph *graph, const lw_command_set *commands) {
  for (size_t k = 0; commands && k < commands->count; ++k)
    lw_add_to_wait_list(graph, commands->items[k].number);
}

// Waits for the wait list of a pending command. Earlier host calls must have run.
static void wait_for_inputs(lw_region *region, lw_command_number number) {
  lw_graph *graph = &region->graph;
  const lw_command *command = lw_find_pending(graph, number);
  graph->wait_list.count = 0;
  for (size_t k = 0; k < command->after.count; ++k)
    lw_add_to_wait_list(graph, command->after.items[k]);
  block(region);
}

// Runs the host calls numbered up to `last`, since later commands may be waiting for them.
static void run_calls_through(lw_region *region, lw_command_number last) {
  lw_task_queue *calls = &region->host_tasks.calls;
  while (calls->first && calls->first->number <= last) {
    lw_task *next = lw_pop_task(calls);
    wait_for_inputs(region, next->number);
    lw_run_task(next, true);
  }
}

static void run_calls_before(lw_region *region, const lw_command_set *commands) {
  for (size_t k = 0; commands && k < commands->count; ++k)
    run_calls_through(region, commands->items[k].number);
}

void lw_wait_through(lw_region *region, lw_command_number last) {
  lw_graph *graph = &region->graph;
  run_calls_through(region, last);
  graph->wait_list.count = 0;
  for (lw_command_number number = lw_oldest_pending(graph); number <= last; ++number)
    lw_add_to_wait_list(graph, number);
  block(region);
}

void lw_wait_for_commands(lw_region *region, const lw_command_set *commands) {
  run_calls_before(region, commands);
  region->graph.wait_list.count = 0;
  add_all_to_wait_list(&region->graph, commands);
  block(region);
}

void lw_wait_list(lw_region *self, const lw_event *awaited, size_t count) {
  LW_KEEP_CALLER_STATE;
  for (size_t k = 0; k < count; ++k)
    run_calls_before(self, lw_commands_named_by(self->where, &self->edges, awaited[k]));
  self->graph.wait_list.count = 0;
  for (size_t k = 0; k < count; ++k)
    add_all_to_wait_list(&self->graph, lw_commands_named_by(self->where, &self->edges, awaited[k]));
  block(self);
}

void lw_wait(lw_region *self, lw_event awaited) {
  lw_wait_list(self, &awaited, 1);
}

void lw_finish(lw_region *self) {
  LW_KEEP_CALLER_STATE;
  lw_wait_through(self, self->graph.last_number);
}
