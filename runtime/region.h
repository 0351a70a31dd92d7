// The state of one run of offloaded code.
#ifndef LOOPWRIGHT_RUNTIME_REGION_H
#define LOOPWRIGHT_RUNTIME_REGION_H

#include "buffer.h"
#include "device.h"
#include "graph.h"
#include "program.h"
#include "trace.h"
#include "vector.h"

// The arguments of the next launch, end to end.
typedef struct lw_argument_list {
  LW_VECTOR(unsigned char) bytes;
  LW_VECTOR(size_t) sizes;
} lw_argument_list;

struct lw_region {
  const char *where;
  lw_memory memory;

  // The rest is used once the region has started on a device.
  lw_device *device;
  const lw_built_program *program;
  lw_argument_list arguments;
  lw_graph graph;
  lw_trace trace;
};

#endif
