// LOOPWRIGHT_TRACE: commands and their edges in Chrome's trace format, which Perfetto reads.
#ifndef LOOPWRIGHT_RUNTIME_TRACE_H
#define LOOPWRIGHT_RUNTIME_TRACE_H

#include "command.h"

// Unused unless tracing is on.
typedef struct lw_trace {
  uint64_t run;                      // Counts the process's regions from 1.
  LW_VECTOR(struct lw_slice) recent; // A ring of the latest commands' slices, for drawing edges.
} lw_trace;

// Creates the file on the first call, if one was asked for. Failing to is fatal.
void lw_open_trace(void);

// Writes a command that has finished. A region's commands come in their order.
void lw_trace_command(lw_trace *trace, const char *region, const lw_command *command);

// Flushes the file, and frees `trace`.
void lw_end_trace(lw_trace *trace);

#endif
