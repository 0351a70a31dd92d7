// Workarounds for Oclgrind, which would otherwise change a program's results or raise false alarms.
#ifndef LOOPWRIGHT_RUNTIME_SIMULATOR_H
#define LOOPWRIGHT_RUNTIME_SIMULATOR_H

#include "buffer.h"
#include "program.h"

// As lw_build_program, but keeps the sequence of rand(), which Oclgrind reseeds for each program.
const lw_built_program *lw_build_simulated_program(const lw_device *device, lw_program *program);

// Makes Oclgrind count the whole buffer as defined. Otherwise it takes as defined only as many
// bytes as the host last wrote, even to a buffer since released. The commands wait for `*event`
// unless it is null, and `*event` is replaced by the last of them.
void lw_define_simulated_buffer(const char *where, cl_command_queue queue, const lw_buffer *buffer,
                                cl_event *event);

// The same for each buffer that kernels may write, and blocks until that is done.
void lw_define_simulated_buffers(const char *where, cl_command_queue queue,
                                 const lw_memory *memory);

#endif
