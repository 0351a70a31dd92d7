// The public calls that describe the next command: its source line, wait list and arguments.
#include "region.h"

void lw_at(lw_region *self, const char *where) {
  self->command_where = where;
}

void lw_after(lw_region *self, lw_event earlier) {
  lw_add_edges(self->where, &self->edges, earlier);
}

void lw_hold(lw_region *self, lw_event earlier) {
  lw_hold_edges(self->where, &self->edges, earlier);
}

void lw_clear_holds(lw_region *self) {
  lw_clear_held_edges(&self->edges);
}

void lw_arg_value(lw_region *self, const void *address, size_t size) {
  lw_add_value_argument(&self->arguments, address, size);
}

void lw_arg_buffer(lw_region *self, lw_buffer *argument) {
  lw_arg_value(self, &argument->handle, sizeof(cl_mem));
}

void lw_arg_index(lw_region *self, lw_index argument) {
  lw_arg_value(self, &argument, sizeof argument);
}

void lw_arg_range(lw_region *self, lw_buffer *argument, lw_index first, lw_index count,
                  unsigned use) {
  lw_add_range_argument(&self->arguments, argument, lw_bytes_within(argument, first, count),
                        (use & LW_WRITE) != 0);
}
