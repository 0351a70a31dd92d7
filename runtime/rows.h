// Arrays whose rows lie wherever pointers say. Kernels work on a dense copy.
#ifndef LOOPWRIGHT_RUNTIME_ROWS_H
#define LOOPWRIGHT_RUNTIME_ROWS_H

#include "buffer.h"

// Whether every row is valid, and no written row or range meets a row. Needs no device.
bool lw_rows_are_apart(const lw_memory *memory);

// Makes the dense copies, which become the buffers' host memory. Returns false if there is no room.
bool lw_gather_rows(lw_memory *memory);

// Copies the written rows back.
void lw_scatter_rows(const lw_memory *memory);

#endif
