// Allocation and growable arrays. Running out of memory is fatal; errno is left alone.
#ifndef LOOPWRIGHT_RUNTIME_VECTOR_H
#define LOOPWRIGHT_RUNTIME_VECTOR_H

#include <stddef.h>

// A zeroed vector is empty. Its owner frees `items`.
#define LW_VECTOR(type)                                                                            \
  struct {                                                                                         \
    type *items; /* NOLINT(bugprone-macro-parentheses) */                                          \
    size_t count, capacity;                                                                        \
  }

// Makes room for `extra` more items.
#define LW_RESERVE(vector, extra)                                                                  \
  ((vector).items = lw_grow((vector).items, &(vector).capacity, (vector).count + (extra),          \
                            sizeof(__typeof__(*(vector).items))))

// `item` must not refer to the vector, which may be reallocated first.
#define LW_APPEND(vector, item) (LW_RESERVE(vector, 1), (vector).items[(vector).count++] = (item))

// Returns zeroed memory, never null.
void *lw_allocate(size_t count, size_t item_size);

void *lw_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#endif
