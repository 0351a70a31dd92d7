#include "arguments.h"

#include "region.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

size_t lw_padded_size(size_t size) {
  return (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

void lw_arg_value(lw_region *self, const void *address, size_t size) {
  lw_argument_list *arguments = &self->arguments;
  LW_APPEND(arguments->each, ((lw_argument){arguments->bytes.count, size}));
  LW_RESERVE(arguments->bytes, lw_padded_size(size));
  memcpy(arguments->bytes.items + arguments->bytes.count, address, size);
  arguments->bytes.count += lw_padded_size(size);
}

void lw_arg_buffer(lw_region *self, lw_buffer *argument) {
  lw_arg_value(self, &argument->handle, sizeof(cl_mem));
}

void lw_arg_index(lw_region *self, lw_index argument) {
  lw_arg_value(self, &argument, sizeof argument);
}

void lw_arg_range(lw_region *self, lw_buffer *argument, lw_index first, lw_index count,
                  unsigned use) {
  LW_APPEND(self->arguments.each, ((lw_argument){.buffer = argument,
                                                 .range = lw_bytes_within(argument, first, count),
                                                 .is_written = (use & LW_WRITE) != 0}));
}

void lw_clear_arguments(lw_argument_list *arguments) {
  arguments->each.count = arguments->bytes.count = 0;
}

void lw_free_arguments(lw_argument_list *arguments) {
  free(arguments->each.items);
  free(arguments->bytes.items);
}
