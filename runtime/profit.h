// Whether a device would finish a region sooner than the host.
#ifndef LOOPWRIGHT_RUNTIME_PROFIT_H
#define LOOPWRIGHT_RUNTIME_PROFIT_H

#include "buffer.h"
#include "caller_state.h"

typedef struct lw_estimate {
  bool is_given;
  double host_seconds, cpu_launches, gpu_launches;
  bool holds_caller_state; // Between lw_begin_estimate and lw_region_estimate.
  lw_caller_state caller_state;
} lw_estimate;

// Whether to start OpenCL for this region. Needs no device. Regions too small to repay the start
// add up the gain that they pass up, and OpenCL starts once that sum covers its cost.
bool lw_repays_start(const lw_estimate *estimate);

// Whether the gain covers the region's launches and copies. Call it after lw_share_host_memory.
bool lw_repays_commands(const lw_estimate *estimate, const lw_memory *memory,
                        const lw_device *device);

#endif
