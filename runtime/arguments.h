// The arguments of the next launch or host task.
#ifndef LOOPWRIGHT_RUNTIME_ARGUMENTS_H
#define LOOPWRIGHT_RUNTIME_ARGUMENTS_H

#include "buffer.h"

typedef struct lw_argument {
  // For a value: where it lies in the list's `bytes`.
  size_t offset, size;
  // For a range of a buffer, which only host tasks take. `buffer` is null for a value.
  lw_buffer *buffer;
  lw_byte_range range;
  bool is_written;
} lw_argument;

typedef struct lw_argument_list {
  LW_VECTOR(lw_argument) each;
  LW_VECTOR(unsigned char) bytes;
} lw_argument_list;

// Rounds up to a multiple of the strictest alignment.
size_t lw_padded_size(size_t size);

void lw_add_value_argument(lw_argument_list *arguments, const void *address, size_t size);
void lw_add_range_argument(lw_argument_list *arguments, lw_buffer *buffer, lw_byte_range range,
                           bool is_written);

void lw_clear_arguments(lw_argument_list *arguments);
void lw_free_arguments(lw_argument_list *arguments);

#endif
