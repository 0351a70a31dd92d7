// What each event variable names, and the wait list of the next command.
#ifndef LOOPWRIGHT_RUNTIME_EDGES_H
#define LOOPWRIGHT_RUNTIME_EDGES_H

#include "command.h"
#include "loopwright/runtime.h"
#include "vector.h"

typedef struct lw_command_name {
  lw_command_number number;
  lw_event variable; // The variable that it was enqueued through, or LW_NO_EVENT.
} lw_command_name;
typedef LW_VECTOR(lw_command_name) lw_command_set;

// Commands to wait for, with what is known to come before them.
typedef struct lw_frontier {
  lw_command_set commands;
  // Some ancestors of `commands`. Waiting for one of these as well would add nothing.
  lw_command_set behind;
} lw_frontier;

typedef struct lw_edges {
  // Indexed by lw_event - 1. Each holds one command, or the wait list of a skipped command.
  LW_VECTOR(lw_frontier) variables;
  lw_frontier next;          // The wait list of the next command.
  lw_frontier held;          // Added to every wait list; see lw_hold.
  lw_command_number barrier; // The latest barrier, or zero.
} lw_edges;

// `where` names the region in the fatal error for an event that does not belong to it.

// Returns null for LW_NO_EVENT.
const lw_command_set *lw_commands_named_by(const char *where, const lw_edges *edges,
                                           lw_event event);

// Adds what the event names to the next command's wait list.
void lw_add_edges(const char *where, lw_edges *edges, lw_event earlier);

// Adds what the event names to every wait list, until lw_clear_held_edges.
void lw_hold_edges(const char *where, lw_edges *edges, lw_event earlier);
void lw_clear_held_edges(lw_edges *edges);

// Completes the next command's wait list, and drops each edge that the others imply. The result is
// in rising order.
const lw_command_set *lw_reduce_wait_list(lw_edges *edges);

// Makes `*done` name the command that took the wait list, and starts a new list.
void lw_name_command(const char *where, lw_edges *edges, lw_event *done, lw_command_number number);

// Makes `*done` stand for the wait list itself, and starts a new one.
void lw_name_wait_list(const char *where, lw_edges *edges, lw_event *done);

void lw_free_edges(lw_edges *edges);

#endif
