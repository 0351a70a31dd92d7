#include "region.h"

#include "caller_state.h"
#include "report.h"
#include "rows.h"
#include "simulator.h"
#include "wait.h"

#include <stdatomic.h>
#include <stdlib.h>

lw_region *lw_region_begin(const char *where) {
  lw_region *self = lw_allocate(1, sizeof *self);
  self->where = self->graph.where = where;
  lw_init_signals(&self->signals);
  return self;
}

static void free_region(lw_region *self) {
  lw_stop_worker(self->worker);
  lw_free_signals(&self->signals);
  lw_free_graph(&self->graph);
  lw_free_edges(&self->edges);
  lw_free_memory(&self->memory);
  lw_free_arguments(&self->arguments);
  if (self->queues)
    lw_return_queues(self->device, self->queues);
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
  if (!lw_repays_start(&self->estimate))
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
  if (!lw_repays_commands(&self->estimate, &self->memory, self->device))
    return LW_ON_HOST;
  lw_program *program = takes_cpu_program ? for_cpu : for_gpu;
  self->program = self->device->is_simulator ? lw_build_simulated_program(self->device, program)
                                             : lw_build_program(self->device, program);
  if (self->program->problem)
    return fall_back(self, self->program->problem);

  char *problem = lw_create_buffers(&self->memory, self->device);
  if (!problem)
    problem = lw_take_queues(self->device, &self->queues);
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
    free_region(self);
  return target;
}

void lw_region_end(lw_region *self) {
  LW_KEEP_CALLER_STATE;
  lw_wait_through(self, self->graph.last_number);
  lw_scatter_rows(&self->memory);
  lw_end_trace(&self->trace);
  free_region(self);
}
