// Chooses and opens the one device that a process uses.
#ifndef LOOPWRIGHT_RUNTIME_DEVICE_H
#define LOOPWRIGHT_RUNTIME_DEVICE_H

#include "settings.h"

#include <CL/cl.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct lw_device {
  cl_device_id id;
  cl_platform_id platform;
  char *name;
  bool is_cpu;
  bool has_unified_memory;
  bool has_double;
  cl_device_fp_config float_config;
  cl_ulong max_buffer_size, memory_size;
  size_t max_group_x, max_group_y;

  cl_context context;
  cl_command_queue queues[LW_MAX_QUEUES];
  unsigned queue_count;
  // Held around every enqueue, and from a kernel's first clSetKernelArg until it is enqueued.
  pthread_mutex_t enqueue_lock;
} lw_device;

// Opens the device on the first call. Returns null if there is none, and then says why in
// `*problem`, which lives as long as the process.
lw_device *lw_get_device(const char **problem);

#endif
