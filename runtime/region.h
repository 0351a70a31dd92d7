// The state of one run of offloaded code.
#ifndef LOOPWRIGHT_RUNTIME_REGION_H
#define LOOPWRIGHT_RUNTIME_REGION_H

#include "arguments.h"
#include "host_task.h"
#include "profit.h"
#include "program.h"
#include "signals.h"
#include "trace.h"

struct lw_region {
  const char *where;
  lw_memory memory;
  lw_estimate estimate;
  lw_index cpu_private_bytes, gpu_private_bytes; // Of one group.

  // The rest is used once the region has started on a device.
  lw_device *device;
  lw_queues *queues;
  const lw_built_program *program;
  lw_argument_list arguments;
  lw_edges edges;
  lw_graph graph;
  lw_signals signals;
  lw_host_tasks host_tasks;
  lw_trace trace;
};

#endif
