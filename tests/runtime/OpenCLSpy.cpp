#include "OpenCLSpy.h"

#include <cstring>
#include <mutex>
#include <utility>

OpenCLSpy spy;

static std::mutex spyLock;

#define WRAP(result, call, parameters)                                                             \
  extern "C" decltype(call) __real_##call;                                                         \
  extern "C" result __wrap_##call parameters

WRAP(cl_int, clGetPlatformIDs, (cl_uint room, cl_platform_id *platforms, cl_uint *count)) {
  const std::lock_guard guard(spyLock);
  ++spy.platformQueries;
  return __real_clGetPlatformIDs(room, platforms, count);
}

WRAP(cl_int, clGetDeviceInfo,
     (cl_device_id device, cl_device_info what, size_t room, void *value, size_t *size)) {
  const std::lock_guard guard(spyLock);
  const auto replacement = spy.deviceInfo.find(what);
  if (replacement == spy.deviceInfo.end())
    return __real_clGetDeviceInfo(device, what, room, value, size);
  const auto narrow = static_cast<cl_uint>(replacement->second);
  if (room == sizeof narrow)
    std::memcpy(value, &narrow, room);
  else
    std::memcpy(value, &replacement->second, room);
  return CL_SUCCESS;
}

WRAP(cl_int, clBuildProgram,
     (cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
      void (*notify)(cl_program, void *), void *data)) {
  const std::lock_guard guard(spyLock);
  spy.buildOptions.emplace_back(options);
  return __real_clBuildProgram(program, count, devices, options, notify, data);
}

WRAP(cl_mem, clCreateBuffer,
     (cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error)) {
  const std::lock_guard guard(spyLock);
  if (flags & CL_MEM_USE_HOST_PTR)
    spy.sharedSizes.push_back(size);
  return __real_clCreateBuffer(context, flags, size, host, error);
}

WRAP(cl_int, clEnqueueNDRangeKernel,
     (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
      const size_t *global, const size_t *local, cl_uint waitCount, const cl_event *waitList,
      cl_event *event)) {
  const std::lock_guard guard(spyLock);
  SpiedLaunch launch{queue, {global[0], global[1], global[2]}, {local[0], local[1], local[2]}, {}};
  std::vector<cl_event> waits(waitList, waitList + waitCount);
  for (cl_event earlier : waits)
    if (spy.liveEvents.count(earlier))
      launch.after.insert(spy.liveEvents[earlier]);
  if (spy.gate)
    waits.push_back(spy.gate);

  const cl_int error =
      __real_clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits.size(),
                                    spy.gate ? waits.data() : waitList, event);
  if (error == CL_SUCCESS) {
    spy.liveEvents[*event] = spy.launches.size();
    spy.launches.push_back(launch);
  }
  return error;
}

WRAP(cl_int, clEnqueueMigrateMemObjects,
     (cl_command_queue queue, cl_uint count, const cl_mem *buffers, cl_mem_migration_flags flags,
      cl_uint waitCount, const cl_event *waitList, cl_event *event)) {
  const std::lock_guard guard(spyLock);
  ++spy.migrations;
  if (spy.isOutOfMemory)
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return __real_clEnqueueMigrateMemObjects(queue, count, buffers, flags, waitCount, waitList,
                                           event);
}

WRAP(cl_int, clEnqueueUnmapMemObject,
     (cl_command_queue queue, cl_mem buffer, void *mapped, cl_uint waitCount,
      const cl_event *waitList, cl_event *event)) {
  const std::lock_guard guard(spyLock);
  if (std::exchange(spy.refusesNextUnmap, false))
    return CL_INVALID_VALUE;
  return __real_clEnqueueUnmapMemObject(queue, buffer, mapped, waitCount, waitList, event);
}

WRAP(cl_int, clGetEventInfo,
     (cl_event event, cl_event_info what, size_t room, void *value, size_t *size)) {
  const std::lock_guard guard(spyLock);
  const auto live = spy.liveEvents.find(event);
  if (live == spy.liveEvents.end() || live->second != spy.failingLaunch)
    return __real_clGetEventInfo(event, what, room, value, size);
  *static_cast<cl_int *>(value) = CL_OUT_OF_RESOURCES;
  return CL_SUCCESS;
}

WRAP(cl_int, clReleaseEvent, (cl_event event)) {
  const std::lock_guard guard(spyLock);
  spy.liveEvents.erase(event);
  return __real_clReleaseEvent(event);
}

static void count(int &counter) {
  const std::lock_guard guard(spyLock);
  ++counter;
}

WRAP(cl_int, clFlush, (cl_command_queue queue)) {
  count(spy.flushes);
  return __real_clFlush(queue);
}

WRAP(cl_int, clFinish, (cl_command_queue queue)) {
  count(spy.blockingCalls);
  return __real_clFinish(queue);
}

WRAP(cl_int, clWaitForEvents, (cl_uint eventCount, const cl_event *events)) {
  count(spy.blockingCalls);
  return __real_clWaitForEvents(eventCount, events);
}
