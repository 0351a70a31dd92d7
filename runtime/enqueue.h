// Adds commands to a region. Each is lw_begin_command, one OpenCL call, and lw_end_command.
#ifndef LOOPWRIGHT_RUNTIME_ENQUEUE_H
#define LOOPWRIGHT_RUNTIME_ENQUEUE_H

#include "command.h"
#include "loopwright/runtime.h"

// The queue and the wait list to pass to a clEnqueue function.
typedef struct lw_placement {
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event *wait_list;
} lw_placement;

// Starts a command. First waits if the host is too far ahead of the device.
lw_placement lw_begin_command(lw_region *region);

// Takes the outcome of the OpenCL call, dies if it failed, and makes `*done` name the command. The
// result lasts until the next command begins.
lw_command *lw_end_command(lw_region *region, lw_event *done, lw_command_kind kind,
                           const char *subject, cl_int error, cl_event event);

// Makes `*done` stand for the wait list of a command that has nothing to do.
void lw_skip_command(lw_region *region, lw_event *done);

#endif
