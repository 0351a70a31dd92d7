#include "profit.h"

#include "gaps.h"

#include <stdatomic.h>

// Seconds, measured with PoCL.
static const double START_COST = 0.03, REGION_COST = 60e-6, LAUNCH_COST = 6e-6;
// The speed of a copy, which is about the same within memory and over PCIe.
static const double BYTES_PER_SECOND = 8e9;
// The share of the host's time that each kind of device is trusted to save.
static const double CPU_GAIN = 0.5, GPU_GAIN = 0.9;

bool lw_repays_start(const lw_estimate *estimate) {
  // The gain passed up so far. Atomic, since a fork could leave a lock held.
  static atomic_llong forgone_nanoseconds;
  const double launches = estimate->cpu_launches < estimate->gpu_launches ? estimate->cpu_launches
                                                                          : estimate->gpu_launches;
  const double gain = !estimate->is_given ? START_COST
                                          : CPU_GAIN * estimate->host_seconds - REGION_COST -
                                                launches * LAUNCH_COST;
  if (!(gain > 0))
    return false;
  const long long needed = (long long)(START_COST * 1e9);
  if (forgone_nanoseconds < needed)
    forgone_nanoseconds += gain < START_COST ? (long long)(gain * 1e9) : needed;
  return forgone_nanoseconds >= needed;
}

bool lw_repays_commands(const lw_estimate *estimate, const lw_memory *memory,
                        const lw_device *device) {
  double bytes = 0;
  for (size_t k = 0; k < memory->buffers.count; ++k) {
    const lw_buffer *buffer = memory->buffers.items[k];
    const int copies = (buffer->rows != NULL) + !buffer->is_shared + lw_needs_merge(buffer);
    const int directions = ((buffer->use & LW_READ) != 0) + ((buffer->use & LW_WRITE) != 0);
    bytes += (double)buffer->size * copies * directions;
  }
  const double launches = device->is_cpu ? estimate->cpu_launches : estimate->gpu_launches;
  return !estimate->is_given || (device->is_cpu ? CPU_GAIN : GPU_GAIN) * estimate->host_seconds >
                                    REGION_COST + launches * LAUNCH_COST + bytes / BYTES_PER_SECOND;
}
