// LOOPWRIGHT_TRACE: commands and their edges in Chrome's trace format, which Perfetto reads.
#ifndef LOOPWRIGHT_RUNTIME_TRACE_H
#define LOOPWRIGHT_RUNTIME_TRACE_H

#include "graph.h"
#include "vector.h"

// A region's finished commands: number n is at index n - 1. Empty unless tracing is on.
typedef LW_VECTOR(struct lw_traced_command) lw_trace;

// Creates the file on the first call, if one was asked for. Failing to is fatal.
void lw_open_trace(void);

// Notes a command that has finished.
void lw_trace_command(lw_trace *trace, const lw_command *command);

// Appends a finished region to the file, and frees `trace`.
void lw_write_trace(lw_trace *trace, const char *where);

#endif
