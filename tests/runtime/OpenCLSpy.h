// Watches the runtime's OpenCL calls, and makes the device look poorer than it is. The linker's
// --wrap option routes the calls here.
#ifndef LOOPWRIGHT_TESTS_RUNTIME_OPENCLSPY_H
#define LOOPWRIGHT_TESTS_RUNTIME_OPENCLSPY_H

#include <CL/cl.h>

#include <array>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

struct SpiedLaunch {
  cl_command_queue queue;
  std::array<size_t, 3> global, local;
  /// Indices of the earlier launches in the wait list.
  std::set<size_t> after;
};

/// Read and change it only while no other thread is in the runtime.
struct OpenCLSpy {
  int platformQueries = 0, blockingCalls = 0, flushes = 0, migrations = 0;
  std::vector<std::string> buildOptions;
  std::vector<SpiedLaunch> launches;
  /// The size of each buffer created over host memory.
  std::vector<size_t> sharedSizes;
  /// Events of launches that have not been released, with the launch's index.
  std::map<cl_event, size_t> liveEvents;

  /// Replaces the answers to these queries.
  std::map<cl_device_info, cl_ulong> deviceInfo;
  /// The event of the launch with this index reports CL_OUT_OF_RESOURCES.
  size_t failingLaunch = SIZE_MAX;
  /// If set, every launch also waits for this event.
  cl_event gate = nullptr;
  /// Buffers can be created, and not placed on the device.
  bool isOutOfMemory = false;
  bool refusesNextUnmap = false;
};

extern OpenCLSpy spy;

#endif
