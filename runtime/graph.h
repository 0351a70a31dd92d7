// The commands of a region and the edges between them.
#ifndef LOOPWRIGHT_RUNTIME_GRAPH_H
#define LOOPWRIGHT_RUNTIME_GRAPH_H

#include "device.h"
#include "loopwright/runtime.h"
#include "vector.h"

#include <stdint.h>

// Counts a region's commands from 1, in the order they were enqueued.
typedef uint64_t lw_command_number;
typedef LW_VECTOR(lw_command_number) lw_command_set;

typedef enum lw_command_kind {
  LW_COMMAND_UPLOAD,
  LW_COMMAND_KERNEL,
  LW_COMMAND_DOWNLOAD,
  LW_COMMAND_MAP,
  LW_COMMAND_UNMAP,
  LW_COMMAND_JOIN
} lw_command_kind;

typedef struct lw_command {
  lw_command_number number;
  lw_command_kind kind;
  const char *subject; // The kernel or buffer.
  cl_event event;
  lw_command_set after;
} lw_command;

// Where and behind what a command goes, in the terms of the clEnqueue functions.
typedef struct lw_placement {
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event *wait_list;
} lw_placement;

typedef struct lw_graph {
  lw_command_number last_number;
  // Commands not yet seen to have finished, by rising number. Each owns its event, so none is
  // forgotten when its lw_event moves on.
  LW_VECTOR(lw_command) pending;
  size_t next_sweep_at;
  // What each lw_event names: one command, or the wait list of one that had nothing to do.
  LW_VECTOR(lw_command_set) variables;
  lw_command_set next_after;
  LW_VECTOR(cl_event) wait_list;
  unsigned chosen_queue, next_spare_queue;
  lw_command_number last_in_queue[LW_MAX_QUEUES];
} lw_graph;

// Starts a command, and holds the device's enqueue lock until lw_end_command.
lw_placement lw_begin_command(lw_region *region);

// Takes the outcome of the clEnqueue call, dies if it failed, and makes `*done` name the command.
void lw_end_command(lw_region *region, lw_event *done, lw_command_kind kind, const char *subject,
                    cl_int error, cl_event event);

// Makes `*done` stand for the wait list of a command that has nothing to do.
void lw_skip_command(lw_region *region, lw_event *done);

// Returns the command's execution status, and dies if it has failed.
cl_int lw_poll_command(const lw_region *region, const lw_command *command);

// Releases the commands that have finished, without blocking. Dies if one has failed.
void lw_retire_finished_commands(lw_region *region);

// Returns null if the command has been retired.
const lw_command *lw_find_pending(const lw_graph *graph, lw_command_number number);

const char *lw_command_kind_name(lw_command_kind kind);

// No command may be pending.
void lw_free_graph(lw_graph *graph);

#endif
