// What keeps Oclgrind's own quirks out of a program's results and reports.
#ifndef LOOPWRIGHT_RUNTIME_SIMULATOR_H
#define LOOPWRIGHT_RUNTIME_SIMULATOR_H

#include "buffer.h"
#include "program.h"

// As lw_build_program, but keeps the sequence of rand(), which Oclgrind reseeds for each program.
const lw_built_program *lw_build_simulated_program(const lw_device *device, lw_program *program);

// Oclgrind tracks defined values in only as many bytes as the host last wrote, even to a buffer
// since released, and reports reads of the others. This makes it count all of the buffer as
// defined. It waits for `*event` unless that is null, and replaces it by its own.
void lw_define_simulated_buffer(const char *where, cl_command_queue queue, const lw_buffer *buffer,
                                cl_event *event);

// The same for each buffer that kernels may write, and blocks until that is done.
void lw_define_simulated_buffers(const char *where, cl_command_queue queue,
                                 const lw_memory *memory);

#endif
