#include "arguments.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

size_t lw_padded_size(size_t size) {
  return (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

void lw_add_value_argument(lw_argument_list *arguments, const void *address, size_t size) {
  LW_APPEND(arguments->each, ((lw_argument){arguments->bytes.count, size}));
  LW_RESERVE(arguments->bytes, lw_padded_size(size));
  memcpy(arguments->bytes.items + arguments->bytes.count, address, size);
  arguments->bytes.count += lw_padded_size(size);
}

void lw_add_range_argument(lw_argument_list *arguments, lw_buffer *buffer, lw_byte_range range,
                           bool is_written) {
  LW_APPEND(arguments->each,
            ((lw_argument){.buffer = buffer, .range = range, .is_written = is_written}));
}

void lw_clear_arguments(lw_argument_list *arguments) {
  arguments->each.count = arguments->bytes.count = 0;
}

void lw_free_arguments(lw_argument_list *arguments) {
  free(arguments->each.items);
  free(arguments->bytes.items);
}
