#include "gaps.h"

#include <stdlib.h>
#include <string.h>

void lw_keep_gaps(lw_buffer *buffer, size_t unit) {
  buffer->gap_unit = unit;
}

bool lw_needs_merge(const lw_buffer *buffer) {
  return buffer->gap_unit && !lw_span_is_empty(buffer->host) &&
         (buffer->rows || !buffer->is_shared);
}

bool lw_take_snapshots(lw_memory *memory) {
  for (size_t k = 0; k < memory->buffers.count; ++k) {
    lw_buffer *buffer = memory->buffers.items[k];
    if (!lw_needs_merge(buffer))
      continue;
    buffer->snapshot = malloc(buffer->size);
    // Rows come back into their dense copy.
    buffer->landing = buffer->rows ? NULL : malloc(buffer->size);
    if (!buffer->snapshot || !(buffer->rows || buffer->landing))
      return false;
    memcpy(buffer->snapshot, (const void *)buffer->host.begin, buffer->size);
  }
  return true;
}

// Inlined so that `unit` is a constant, which turns memcmp and memcpy into single loads and stores.
__attribute__((always_inline)) static inline void
store_units(char *to, const char *result, const char *snapshot, size_t size, size_t unit) {
  for (size_t at = 0; at < size; at += unit)
    if (memcmp(result + at, snapshot + at, unit) != 0)
      memcpy(to + at, result + at, unit);
}

void lw_store_changes(char *to, const char *result, const char *snapshot, size_t size,
                      size_t unit) {
  if ((unit | size) % 8 == 0)
    store_units(to, result, snapshot, size, 8);
  else if ((unit | size) % 4 == 0)
    store_units(to, result, snapshot, size, 4);
  else
    store_units(to, result, snapshot, size, 1);
}

void lw_merge_downloads(const lw_memory *memory) {
  for (size_t k = 0; k < memory->buffers.count; ++k) {
    const lw_buffer *buffer = memory->buffers.items[k];
    for (size_t d = 0; d < buffer->landed.count; ++d) {
      const lw_byte_range range = buffer->landed.items[d];
      lw_store_changes((char *)buffer->host.begin + range.offset, buffer->landing + range.offset,
                       buffer->snapshot + range.offset, range.size, buffer->gap_unit);
    }
  }
}
