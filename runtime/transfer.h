// Commands that move bytes between a buffer and host memory.
#ifndef LOOPWRIGHT_RUNTIME_TRANSFER_H
#define LOOPWRIGHT_RUNTIME_TRANSFER_H

#include "buffer.h"

// Each is skipped if the range is empty.
void lw_enqueue_write(lw_region *region, lw_event *done, const lw_buffer *to, lw_byte_range range,
                      const void *from);
void lw_enqueue_read(lw_region *region, lw_event *done, const lw_buffer *from, lw_byte_range range,
                     void *to);

#endif
