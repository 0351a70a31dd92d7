// The pending commands of a region: those that have not been seen to finish.
#ifndef LOOPWRIGHT_RUNTIME_GRAPH_H
#define LOOPWRIGHT_RUNTIME_GRAPH_H

#include "command.h"
#include "trace.h"

typedef struct lw_graph {
  // Those from index `oldest` on are pending. They retire in order, so their numbers have no gaps.
  LW_VECTOR(lw_command) commands;
  size_t oldest;
  lw_command_number last_number;
  size_t owned_bytes;            // The sum over the pending commands.
  LW_VECTOR(cl_event) wait_list; // Refilled for each OpenCL call that takes one.
} lw_graph;

// Returns the number of the oldest pending command, or last_number + 1 if there is none.
lw_command_number lw_oldest_pending(const lw_graph *graph);

// Returns null if the command has been retired.
const lw_command *lw_find_pending(const lw_graph *graph, lw_command_number number);

// Appends the command's event to `wait_list`, unless the command has been retired.
void lw_add_to_wait_list(lw_graph *graph, lw_command_number number);

// Has `memory` freed once the latest command and all before it have finished.
void lw_free_after_commands(lw_graph *graph, void *memory, size_t bytes);

// Dies if a pending command has failed. `where` names the region.
void lw_check_pending(const char *where, const lw_graph *graph);

// Traces and releases commands, oldest first, up to the first unfinished one. Does not block.
void lw_retire_finished_commands(const char *where, lw_graph *graph, lw_trace *trace);

// No command may be pending.
void lw_free_graph(lw_graph *graph);

#endif
