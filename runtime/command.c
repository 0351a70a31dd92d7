// Transfers and launches.
#include "caller_state.h"
#include "region.h"
#include "report.h"

#include <stdalign.h>
#include <string.h>

typedef struct launch_shape {
  size_t global[3], local[3];
} launch_shape;

static size_t round_up(size_t size, size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

// Drivers read arguments through typed pointers, so each one is aligned.
static size_t padded_size(size_t size) {
  return round_up(size, alignof(max_align_t));
}

void lw_arg_value(lw_region *self, const void *address, size_t size) {
  lw_argument_list *arguments = &self->arguments;
  LW_APPEND(arguments->sizes, size);
  LW_RESERVE(arguments->bytes, padded_size(size));
  memcpy(arguments->bytes.items + arguments->bytes.count, address, size);
  arguments->bytes.count += padded_size(size);
}

void lw_arg_buffer(lw_region *self, lw_buffer *argument) {
  lw_arg_value(self, &argument->handle, sizeof(cl_mem));
}

void lw_arg_index(lw_region *self, lw_index argument) {
  lw_arg_value(self, &argument, sizeof argument);
}

static const lw_compiled_kernel *find_kernel(const lw_region *self, const char *name) {
  const lw_compiled_kernel *kernel = lw_find_kernel(self->program, name);
  if (!kernel)
    lw_die("%s: the program has no kernel '%s'", self->where, name);
  // A missing argument would silently keep its value from an earlier launch.
  if (kernel->argument_count != self->arguments.sizes.count)
    lw_die("%s: kernel '%s' takes %u arguments but was given %zu", self->where, name,
           (unsigned)kernel->argument_count, self->arguments.sizes.count);
  return kernel;
}

static void set_arguments(const lw_region *self, const lw_compiled_kernel *kernel) {
  const unsigned char *value = self->arguments.bytes.items;
  for (cl_uint k = 0; k < kernel->argument_count; ++k) {
    const size_t size = self->arguments.sizes.items[k];
    const cl_int error = clSetKernelArg(kernel->handle, k, size, value);
    if (error != CL_SUCCESS)
      lw_die("%s: argument %u of kernel '%s': %s", self->where, (unsigned)k, kernel->name,
             lw_describe_failure("clSetKernelArg", error));
    value += padded_size(size);
  }
}

static size_t clamp_group(int wanted, size_t limit) {
  return wanted < 1 ? 1 : (size_t)wanted < limit ? (size_t)wanted : limit;
}

// The local size is always given: without one PoCL recompiles for each new global size.
static launch_shape fit_to_device(const lw_device *device, const lw_compiled_kernel *kernel,
                                  const lw_index work_items[3], int group_x, int group_y) {
  launch_shape shape = {.local = {clamp_group(group_x, device->max_group_x),
                                  clamp_group(group_y, device->max_group_y), 1}};
  // Rows go first, since neighbours along x touch neighbouring memory.
  while (shape.local[0] * shape.local[1] > kernel->max_group_size && shape.local[1] > 1)
    shape.local[1] /= 2;
  while (shape.local[0] > kernel->max_group_size && shape.local[0] > 1)
    shape.local[0] /= 2;
  for (int k = 0; k < 3; ++k)
    shape.global[k] = round_up((size_t)work_items[k], shape.local[k]);
  return shape;
}

static void enqueue_kernel(lw_region *self, lw_event *done, const lw_compiled_kernel *kernel,
                           launch_shape shape) {
  const lw_placement at = lw_begin_command(self);
  set_arguments(self, kernel);
  cl_event event = NULL;
  const cl_int error = clEnqueueNDRangeKernel(at.queue, kernel->handle, 3, NULL, shape.global,
                                              shape.local, at.wait_count, at.wait_list, &event);
  lw_end_command(self, done, LW_COMMAND_KERNEL, kernel->name, error, event);
}

void lw_launch(lw_region *self, lw_event *done, const char *name, lw_index x, lw_index y,
               lw_index z, int group_x, int group_y) {
  lw_caller_state caller;
  lw_save_caller_state(&caller);
  if (x > 0 && y > 0 && z > 0) {
    const lw_compiled_kernel *kernel = find_kernel(self, name);
    const lw_index work_items[3] = {x, y, z};
    enqueue_kernel(self, done, kernel,
                   fit_to_device(self->device, kernel, work_items, group_x, group_y));
  } else {
    lw_skip_command(self, done);
  }
  self->arguments.bytes.count = 0;
  self->arguments.sizes.count = 0;
  lw_restore_caller_state(&caller);
}

static void copy_to_device(lw_region *self, lw_event *done, const lw_buffer *to) {
  const lw_placement at = lw_begin_command(self);
  cl_event event = NULL;
  const cl_int error =
      clEnqueueWriteBuffer(at.queue, to->handle, CL_FALSE, 0, to->size,
                           (const void *)to->host.begin, at.wait_count, at.wait_list, &event);
  lw_end_command(self, done, LW_COMMAND_UPLOAD, to->name, error, event);
}

void lw_upload(lw_region *self, lw_event *done, lw_buffer *to) {
  lw_caller_state caller;
  lw_save_caller_state(&caller);
  if (to->is_shared || lw_span_is_empty(to->host))
    lw_skip_command(self, done);
  else
    copy_to_device(self, done, to);
  lw_restore_caller_state(&caller);
}

static void copy_to_host(lw_region *self, lw_event *done, const lw_buffer *from, size_t offset,
                         size_t size) {
  const lw_placement at = lw_begin_command(self);
  cl_event event = NULL;
  const cl_int error =
      clEnqueueReadBuffer(at.queue, from->handle, CL_FALSE, offset, size,
                          (void *)(from->host.begin + offset), at.wait_count, at.wait_list, &event);
  lw_end_command(self, done, LW_COMMAND_DOWNLOAD, from->name, error, event);
}

// Shared host memory is current only after a map.
static void map_and_unmap(lw_region *self, lw_event *done, const lw_buffer *from, size_t offset,
                          size_t size) {
  lw_placement at = lw_begin_command(self);
  cl_event event = NULL;
  cl_int error = CL_SUCCESS;
  void *mapped = clEnqueueMapBuffer(at.queue, from->handle, CL_FALSE, CL_MAP_READ, offset, size,
                                    at.wait_count, at.wait_list, &event, &error);
  lw_end_command(self, done, LW_COMMAND_MAP, from->name, error, event);

  lw_after(self, *done);
  at = lw_begin_command(self);
  error =
      clEnqueueUnmapMemObject(at.queue, from->handle, mapped, at.wait_count, at.wait_list, &event);
  lw_end_command(self, done, LW_COMMAND_UNMAP, from->name, error, event);
}

// Finds the bytes of the buffer, among the given elements, that kernels may have changed and that
// have host memory behind them. Returns false if there are none.
static bool find_changed_bytes(const lw_buffer *buffer, lw_index first, lw_index count,
                               size_t *offset, size_t *size) {
  if (count <= 0 || !(buffer->use & LW_WRITE) || lw_span_is_empty(buffer->host))
    return false;
  lw_index end = 0;
  if (__builtin_add_overflow(first, count, &end))
    end = INT64_MAX;
  end = lw_min(end, buffer->first + buffer->count);
  const lw_index begin = lw_max(first, buffer->first);
  if (begin >= end)
    return false;
  *offset = (size_t)(begin - buffer->first) * buffer->element_size;
  *size = (size_t)(end - begin) * buffer->element_size;
  return true;
}

void lw_download(lw_region *self, lw_event *done, lw_buffer *from, lw_index first, lw_index count) {
  lw_caller_state caller;
  lw_save_caller_state(&caller);
  size_t offset = 0, size = 0;
  if (!find_changed_bytes(from, first, count, &offset, &size))
    lw_skip_command(self, done);
  else if (from->is_shared)
    map_and_unmap(self, done, from, offset, size);
  else
    copy_to_host(self, done, from, offset, size);
  lw_restore_caller_state(&caller);
}
