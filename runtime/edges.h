// What each event variable names, and the wait list of the next command.
#ifndef LOOPWRIGHT_RUNTIME_EDGES_H
#define LOOPWRIGHT_RUNTIME_EDGES_H

#include "loopwright/runtime.h"
#include "vector.h"

#include <stdint.h>

// Counts a region's commands from 1, in the order they were enqueued.
typedef uint64_t lw_command_number;

typedef struct lw_command_name {
  lw_command_number number;
  lw_event variable; // The one that it was enqueued through, if known.
} lw_command_name;
typedef LW_VECTOR(lw_command_name) lw_command_set;

typedef struct lw_frontier {
  lw_command_set commands;
  // Some of those that they wait for, directly or not. An edge to one of these adds nothing.
  lw_command_set behind;
} lw_frontier;

typedef struct lw_edges {
  // One command each, or the wait list of one that had nothing to do.
  LW_VECTOR(lw_frontier) variables;
  lw_frontier next, held;
  lw_command_number barrier; // The latest, or zero.
} lw_edges;

// Dies if the event is not the region's. Null for LW_NO_EVENT.
const lw_command_set *lw_commands_named_by(const lw_region *region, lw_event event);

// Completes the next command's wait list, and drops each edge that the others imply. The result is
// in rising order.
const lw_command_set *lw_reduce_wait_list(lw_edges *edges);

// Makes `*done` name the command that took the wait list, and starts a new list.
void lw_name_command(lw_region *region, lw_event *done, lw_command_number number);

// Makes `*done` stand for the wait list itself, and starts a new one.
void lw_name_wait_list(lw_region *region, lw_event *done);

void lw_free_edges(lw_edges *edges);

#endif
