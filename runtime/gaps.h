// Buffers in which kernels leave some of the host's memory unwritten. Such memory may be read-only,
// or another thread's to write, so of a copy only what has changed goes back.
#ifndef LOOPWRIGHT_RUNTIME_GAPS_H
#define LOOPWRIGHT_RUNTIME_GAPS_H

#include "buffer.h"

// Whether kernels work on a copy that has to be merged. For once sharing has been decided.
bool lw_needs_merge(const lw_buffer *buffer);

// Takes the snapshots that the results are compared with. Returns false if there is no room.
bool lw_take_snapshots(lw_memory *memory);

// Stores those pieces of `unit` bytes in `result` that differ from `snapshot`.
void lw_store_changes(char *to, const char *result, const char *snapshot, size_t size, size_t unit);

// Stores the changes in all that was downloaded. No command may be pending.
void lw_merge_downloads(const lw_memory *memory);

#endif
