#include "simulator.h"

#include "cl_error.h"

#include <stdlib.h>

const lw_built_program *lw_build_simulated_program(const lw_device *device, lw_program *program) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static int32_t own_state[32];
  if (__atomic_load_n(&program->lw_built, __ATOMIC_ACQUIRE))
    return lw_build_program(device, program);
  pthread_mutex_lock(&lock);
  char *callers_state = initstate(1, (char *)own_state, sizeof own_state);
  const lw_built_program *built = lw_build_program(device, program);
  setstate(callers_state);
  pthread_mutex_unlock(&lock);
  return built;
}

void lw_define_simulated_buffer(const char *where, cl_command_queue queue, const lw_buffer *buffer,
                                cl_event *event) {
  cl_event earlier = *event, mapped = NULL;
  cl_int error = CL_SUCCESS;
  void *bytes = clEnqueueMapBuffer(queue, buffer->handle, CL_FALSE, CL_MAP_WRITE, 0, buffer->size,
                                   earlier != NULL, earlier ? &earlier : NULL, &mapped, &error);
  lw_check(where, "clEnqueueMapBuffer", error);
  lw_check(where, "clEnqueueUnmapMemObject",
           clEnqueueUnmapMemObject(queue, buffer->handle, bytes, 1, &mapped, event));
  clReleaseEvent(mapped);
  if (earlier)
    clReleaseEvent(earlier);
}

void lw_define_simulated_buffers(const char *where, cl_command_queue queue,
                                 const lw_memory *memory) {
  for (size_t k = 0; k < memory->buffers.count; ++k) {
    const lw_buffer *buffer = memory->buffers.items[k];
    if (buffer->size == 0 || !(buffer->use & (LW_WRITE | LW_SCRATCH)))
      continue;
    cl_event event = NULL;
    lw_define_simulated_buffer(where, queue, buffer, &event);
    lw_check(where, "clWaitForEvents", clWaitForEvents(1, &event));
    clReleaseEvent(event);
  }
}
