// One enqueued command: a transfer, a launch, a marker, a host task or a user event.
#ifndef LOOPWRIGHT_RUNTIME_COMMAND_H
#define LOOPWRIGHT_RUNTIME_COMMAND_H

#include "vector.h"

#include <CL/cl.h>
#include <stdint.h>

// Counts a region's commands from 1, in the order they were enqueued.
typedef uint64_t lw_command_number;

typedef enum lw_command_kind {
  LW_COMMAND_UPLOAD,
  LW_COMMAND_KERNEL,
  LW_COMMAND_DOWNLOAD,
  LW_COMMAND_COPY,
  LW_COMMAND_MAP,
  LW_COMMAND_UNMAP,
  LW_COMMAND_JOIN,
  LW_COMMAND_BARRIER,
  // The kinds from here on are user events to OpenCL, and are in no queue.
  LW_COMMAND_HOST,
  LW_COMMAND_USER
} lw_command_kind;

typedef struct lw_command {
  lw_command_number number;
  lw_command_kind kind;
  const char *subject; // The kernel, buffer, task or user event.
  const char *where;
  cl_event event;
  LW_VECTOR(lw_command_number) after; // The commands that it waits for.
  size_t bytes;                       // Of a transfer.
  const uint64_t *host_nanoseconds;   // Of a host task, once it has run.
  // Memory that this or earlier commands use. It is freed when this command is retired.
  void *owned;
  size_t owned_bytes;
} lw_command;

const char *lw_command_kind_name(lw_command_kind kind);

// Dies, naming the command and its OpenCL call. `what` says what happened, such as "was refused".
_Noreturn void lw_die_of_command(const lw_command *command, const char *what, cl_int error);

// Returns the command's execution status, and dies if it has failed. `where` names the region.
cl_int lw_poll_command(const char *where, const lw_command *command);

#endif
