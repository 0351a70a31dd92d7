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

// For before the device is known. Regions that are too small to repay starting OpenCL add up what
// they forgo, so a program that keeps calling them starts it once that exceeds the cost.
bool lw_repays_start(const lw_estimate *estimate);

// For once it is known which buffers are shared.
bool lw_repays_commands(const lw_estimate *estimate, const lw_memory *memory,
                        const lw_device *device);

#endif
