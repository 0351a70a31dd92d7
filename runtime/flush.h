// Sends a region's enqueued commands to the device.
#ifndef LOOPWRIGHT_RUNTIME_FLUSH_H
#define LOOPWRIGHT_RUNTIME_FLUSH_H

#include "loopwright/runtime.h"

// Both do nothing on a simulator while a user event is unset: it would run the commands within the
// flush, and hang at that event.
void lw_flush_queue(lw_region *region, unsigned queue);
void lw_flush_queues(lw_region *region);

#endif
