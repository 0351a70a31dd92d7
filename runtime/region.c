#include "region.h"

#include "caller_state.h"
#include "report.h"
#include "rows.h"
#include "wait.h"

#include <stdatomic.h>
#include <stdlib.h>

lw_region *lw_region_begin(const char *where) {
  lw_region *self = lw_allocate(1, sizeof *self);
  self->where = where;
  return self;
}

static void free_region(lw_region *self) {
  lw_free_graph(&self->graph);
  lw_free_memory(&self->memory);
  free(self->arguments.bytes.items);
  free(self->arguments.sizes.items);
  free(self);
}

// Applies LOOPWRIGHT_FALLBACK to a region that no device can run.
static lw_target fall_back(const lw_region *self, const char *problem) {
  static atomic_flag warned = ATOMIC_FLAG_INIT;
  if (lw_get_settings()->fallback_is_fatal)
    lw_die("%s: cannot offload, and LOOPWRIGHT_FALLBACK is 'never': %s", self->where, problem);
  if (!atomic_flag_test_and_set(&warned))
    lw_warn("%s: running on the host: %s", self->where, problem);
  return LW_ON_HOST;
}

static lw_target prepare(lw_region *self, lw_program *for_cpu, lw_program *for_gpu) {
  if (!lw_memory_is_safe(&self->memory) || !lw_rows_are_apart(&self->memory))
    return LW_ON_HOST;
  if (!for_cpu && !for_gpu)
    return fall_back(self, "the region has no program");

  lw_open_trace();
  const char *device_problem = NULL;
  self->device = lw_get_device(&device_problem);
  if (!self->device)
    return fall_back(self, device_problem);
  if (!lw_gather_rows(&self->memory))
    return fall_back(self, "there is no room for a dense copy of the rows");
  if (!lw_share_host_memory(&self->memory, self->device))
    return LW_ON_HOST;

  const bool takes_cpu_program = !for_gpu || (for_cpu && self->device->is_cpu);
  self->program = lw_build_program(self->device, takes_cpu_program ? for_cpu : for_gpu);
  if (self->program->problem)
    return fall_back(self, self->program->problem);

  char *buffer_problem = lw_create_buffers(&self->memory, self->device);
  if (buffer_problem) {
    fall_back(self, buffer_problem);
    free(buffer_problem);
    return LW_ON_HOST;
  }
  return takes_cpu_program ? LW_ON_CPU : LW_ON_GPU;
}

lw_target lw_region_start(lw_region *self, lw_program *for_cpu, lw_program *for_gpu) {
  lw_caller_state caller;
  lw_save_caller_state(&caller);
  const lw_target target = prepare(self, for_cpu, for_gpu);
  if (target == LW_ON_HOST)
    free_region(self);
  lw_restore_caller_state(&caller);
  return target;
}

void lw_region_end(lw_region *self) {
  lw_caller_state caller;
  lw_save_caller_state(&caller);
  lw_wait_for_pending_commands(self);
  lw_scatter_rows(&self->memory);
  lw_write_trace(&self->trace, self->where);
  free_region(self);
  lw_restore_caller_state(&caller);
}
