#include "flush.h"

#include "cl_error.h"
#include "region.h"

void lw_flush_queue(lw_region *region, unsigned queue) {
  if (!region->device->is_simulator || !lw_any_signal_unset(&region->signals))
    lw_check(region->where, "clFlush", clFlush(region->queues->items[queue]));
}

void lw_flush_queues(lw_region *region) {
  for (unsigned k = 0; k < region->queues->count; ++k)
    lw_flush_queue(region, k);
}
