// Arrays of pointers to rows. Kernels work on a dense copy of the rows.
#ifndef LOOPWRIGHT_RUNTIME_ROWS_H
#define LOOPWRIGHT_RUNTIME_ROWS_H

#include "buffer.h"

// Whether every row is valid, and overlaps other declared memory only where neither is written.
// Needs no device.
bool lw_rows_are_apart(const lw_memory *memory);

// Makes the dense copies, which become the buffers' host memory. Returns false if there is no room.
bool lw_gather_rows(lw_memory *memory);

// Copies the written rows back.
void lw_scatter_rows(const lw_memory *memory);

#endif
