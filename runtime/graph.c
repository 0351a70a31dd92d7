#include "graph.h"

#include <stdlib.h>
#include <string.h>

lw_command_number lw_oldest_pending(const lw_graph *graph) {
  return graph->last_number + 1 - (graph->commands.count - graph->oldest);
}

const lw_command *lw_find_pending(const lw_graph *graph, lw_command_number number) {
  const lw_command_number oldest = lw_oldest_pending(graph);
  return number < oldest ? NULL : &graph->commands.items[graph->oldest + (number - oldest)];
}

void lw_add_to_wait_list(lw_graph *graph, lw_command_number number) {
  const lw_command *command = lw_find_pending(graph, number);
  if (command)
    LW_APPEND(graph->wait_list, command->event);
}

void lw_check_pending(const char *where, const lw_graph *graph) {
  for (size_t k = graph->oldest; k < graph->commands.count; ++k)
    lw_poll_command(where, &graph->commands.items[k]);
}

void lw_retire_finished_commands(const char *where, lw_graph *graph, lw_trace *trace) {
  for (; graph->oldest < graph->commands.count; ++graph->oldest) {
    const lw_command *command = &graph->commands.items[graph->oldest];
    if (lw_poll_command(where, command) != CL_COMPLETE)
      break;
    lw_trace_command(trace, where, command);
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
