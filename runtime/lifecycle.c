// Starts a region, on a device or on the host, and ends it.
#include "caller_state.h"
#include "floating_point.h"
#include "gaps.h"
#include "math_errors.h"
#include "process.h"
#include "region.h"
#include "report.h"
#include "rows.h"
#include "simulator.h"
#include "wait.h"

#include <stdatomic.h>
#include <stdlib.h>

// Applies LOOPWRIGHT_FALLBACK to a region that no device can run.
static lw_target fall_back(const lw_region *self, const char *problem) {
  static atomic_flag warned = ATOMIC_FLAG_INIT;
  if (lw_get_settings()->fallback_is_fatal)
    lw_die("%s: cannot offload, and LOOPWRIGHT_FALLBACK is 'never': %s", self->where, problem);
  if (!atomic_flag_test_and_set(&warned))
    lw_warn("%s: running on the host: %s", self->where, problem);
  return LW_ON_HOST;
}

// The guards that need no device.
static bool may_leave_host(const lw_region *self, const lw_program *for_cpu,
                           const lw_program *for_gpu) {
  return lw_memory_is_safe(&self->memory) && lw_rows_are_apart(&self->memory) &&
         lw_repays_start(&self->estimate) && lw_process_can_use_driver() &&
         (!for_cpu || lw_caller_suits_kernels(for_cpu->lw_needs)) &&
         (!for_gpu || lw_caller_suits_kernels(for_gpu->lw_needs));
}

static lw_target prepare(lw_region *self, lw_program *for_cpu, lw_program *for_gpu) {
  if (!may_leave_host(self, for_cpu, for_gpu))
    return LW_ON_HOST;
  if (!for_cpu && !for_gpu)
    return fall_back(self, "the region has no program");

  lw_open_trace();
  const char *device_problem = NULL;
  self->device = lw_get_device(&device_problem);
  if (!self->device)
    return fall_back(self, device_problem);
  const bool takes_cpu_program = !for_gpu || (for_cpu && self->device->is_cpu);
  lw_program *program = takes_cpu_program ? for_cpu : for_gpu;
  const lw_index private_bytes =
      takes_cpu_program ? self->cpu_private_bytes : self->gpu_private_bytes;
  if (!lw_device_suits_kernels(self->device, program->lw_needs) ||
      private_bytes > (lw_index)self->device->private_memory_size)
    return LW_ON_HOST;

  if (!lw_gather_rows(&self->memory))
    return fall_back(self, "there is no room for a dense copy of the rows");
  if (!lw_share_host_memory(&self->memory, self->device) ||
      !lw_repays_commands(&self->estimate, &self->memory, self->device))
    return LW_ON_HOST;
  self->program = self->device->is_simulator ? lw_build_simulated_program(self->device, program)
                                             : lw_build_program(self->device, program);
  if (self->program->problem)
    return fall_back(self, self->program->problem);
  if (!lw_take_snapshots(&self->memory))
    return fall_back(self, "there is no room for a copy of the written ranges");

  char *problem = lw_create_buffers(&self->memory, self->device);
  if (!problem)
    problem = lw_take_queues(self->device, &self->queues);
  if (!problem)
    problem = lw_reserve_buffers(&self->memory, self->queues->items[0]);
  if (problem) {
    fall_back(self, problem);
    free(problem);
    return LW_ON_HOST;
  }
  if (self->device->is_simulator)
    lw_define_simulated_buffers(self->where, self->queues->items[0], &self->memory);
  return takes_cpu_program ? LW_ON_CPU : LW_ON_GPU;
}

lw_target lw_region_start(lw_region *self, lw_program *for_cpu, lw_program *for_gpu) {
  LW_KEEP_CALLER_STATE;
  const lw_target target = prepare(self, for_cpu, for_gpu);
  if (target == LW_ON_HOST)
    lw_free_region(self);
  return target;
}

void lw_region_end(lw_region *self) {
  LW_KEEP_CALLER_STATE;
  lw_wait_through(self, self->graph.last_number);
  lw_report_math_errors(self);
  lw_merge_downloads(&self->memory);
  lw_scatter_rows(&self->memory);
  lw_end_trace(&self->trace);
  lw_free_region(self);
}
