#include "math_errors.h"

#include "caller_state.h"
#include "region.h"
#include "transfer.h"
#include "wait.h"

#include <errno.h>

lw_buffer *lw_region_error_flag(lw_region *self, int error) {
  lw_buffer *buffer =
      lw_region_buffer(self, "math error", NULL, 0, 1, sizeof buffer->flag, LW_SCRATCH);
  buffer->is_flag = true;
  buffer->error_number = error == LW_DOMAIN_ERROR ? EDOM : error == LW_RANGE_ERROR ? ERANGE : 0;
  return buffer;
}

void lw_report_math_errors(lw_region *region) {
  const lw_memory *memory = &region->memory;
  const lw_command_number last = region->graph.last_number;
  lw_event fetched = LW_NO_EVENT;
  for (size_t k = 0; k < memory->buffers.count; ++k) {
    lw_buffer *buffer = memory->buffers.items[k];
    if (buffer->error_number)
      lw_enqueue_read(region, &fetched, buffer, (lw_byte_range){0, buffer->size}, &buffer->flag);
  }
  if (region->graph.last_number == last)
    return;
  lw_wait_through(region, region->graph.last_number);
  for (size_t k = 0; k < memory->buffers.count; ++k)
    if (memory->buffers.items[k]->flag)
      lw_set_caller_errno(memory->buffers.items[k]->error_number);
}
