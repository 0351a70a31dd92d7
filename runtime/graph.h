// The commands of a region that have not been seen to finish.
#ifndef LOOPWRIGHT_RUNTIME_GRAPH_H
#define LOOPWRIGHT_RUNTIME_GRAPH_H

#include "device.h"
#include "edges.h"

typedef enum lw_command_kind {
  LW_COMMAND_UPLOAD,
  LW_COMMAND_KERNEL,
  LW_COMMAND_DOWNLOAD,
  LW_COMMAND_COPY,
  LW_COMMAND_MAP,
  LW_COMMAND_UNMAP,
  LW_COMMAND_JOIN,
  LW_COMMAND_BARRIER,
  // These are user events to OpenCL, and are in no queue.
  LW_COMMAND_HOST,
  LW_COMMAND_USER
} lw_command_kind;

typedef struct lw_command {
  lw_command_number number;
  lw_command_kind kind;
  const char *subject; // The kernel, buffer, task or user event.
  const char *where;
  cl_event event;
  LW_VECTOR(lw_command_number) after;
  size_t bytes;                     // Of a transfer.
  const uint64_t *host_nanoseconds; // Of a host task, once it has run.
  // Memory that it or earlier commands use, which is freed with it.
  void *owned;
  size_t owned_bytes;
} lw_command;

// Where and behind what a command goes, in the terms of the clEnqueue functions.
typedef struct lw_placement {
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event *wait_list;
} lw_placement;

typedef struct lw_graph {
  // Commands are retired in their order, so those from `oldest` on have consecutive numbers.
  LW_VECTOR(lw_command) commands;
  size_t oldest;
  lw_command_number last_number;
  size_t owned_bytes;
  const char *where; // Of the next command.
  LW_VECTOR(cl_event) wait_list;
  unsigned chosen_queue, next_spare_queue;
  lw_command_number last_in_queue[LW_MAX_QUEUES];
} lw_graph;

// Starts a command. First waits if the host is too far ahead of the device.
lw_placement lw_begin_command(lw_region *region);

// Takes the outcome of the OpenCL call, dies if it failed, and makes `*done` name the command. The
// result lasts until the next command begins.
lw_command *lw_end_command(lw_region *region, lw_event *done, lw_command_kind kind,
                           const char *subject, cl_int error, cl_event event);

// Makes `*done` stand for the wait list of a command that has nothing to do.
void lw_skip_command(lw_region *region, lw_event *done);

// Has `memory` freed once the latest command and all before it have finished.
void lw_free_after_commands(lw_graph *graph, void *memory, size_t bytes);

void lw_flush_queues(lw_region *region);

// Returns the command's execution status, and dies if it has failed.
cl_int lw_poll_command(const lw_region *region, const lw_command *command);

// Releases the oldest commands as far as they have finished, without blocking.
void lw_retire_finished_commands(lw_region *region);

// Returns null if the command has been retired.
const lw_command *lw_find_pending(const lw_graph *graph, lw_command_number number);

// One more than the last number if none is pending.
lw_command_number lw_oldest_pending(const lw_graph *graph);

const char *lw_command_kind_name(lw_command_kind kind);

// No command may be pending.
void lw_free_graph(lw_graph *graph);

#endif
