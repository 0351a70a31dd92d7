#include "vector.h"

#include "report.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

void *lw_allocate(size_t count, size_t item_size) {
  const int caller_errno = errno;
  void *memory = calloc(count ? count : 1, item_size);
  if (!memory)
    lw_die("out of memory");
  errno = caller_errno;
  return memory;
}

void *lw_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
  if (needed <= *capacity)
    return items;
  const int caller_errno = errno;
  void *grown = NULL;
  if (needed <= SIZE_MAX / 4 / item_size) {
    *capacity = 2 * needed;
    grown = realloc(items, *capacity * item_size);
  }
  if (!grown)
    lw_die("out of memory");
  errno = caller_errno;
  return grown;
}
