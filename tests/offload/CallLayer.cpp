// Counts a program's OpenCL calls, and prints "calls NAME COUNT" for each function at exit.
// With LAYER_FAIL=n, the nth call fails without reaching the driver, and prints "failing NAME".
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

namespace {

// Every parameter and result of these functions is an integer or a pointer, and none has more than
// ten, so one signature forwards them all.
using Word = intptr_t;
using Function = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
constexpr int OutOfResources = -5, ReturnsStatus = -1;

class Counts {
public:
  ~Counts() {
    for (const auto &[name, count] : byName)
      std::fprintf(stderr, "calls %s %ld\n", name.c_str(), count);
  }

  /// Returns whether this call must fail.
  bool add(const char *name) {
    const std::scoped_lock held(lock);
    ++byName[name];
    return ++total == failing;
  }

private:
  std::mutex lock;
  std::map<std::string, long> byName;
  long total = 0;
  const long failing = std::getenv("LAYER_FAIL") ? std::atol(std::getenv("LAYER_FAIL")) : 0;
} counts;

/// `statusAt` is the index of the parameter that receives the status.
Word forward(const char *name, Function real, int statusAt, std::array<Word, 10> arguments) {
  // The driver's calls to itself are not the program's.
  thread_local bool isInDriver = false;
  if (isInDriver)
    return std::apply(real, arguments);
  if (counts.add(name)) {
    std::fprintf(stderr, "failing %s\n", name);
    if (statusAt == ReturnsStatus)
      return OutOfResources;
    if (arguments[statusAt])
      *reinterpret_cast<int32_t *>(arguments[statusAt]) = OutOfResources;
    return 0;
  }
  isInDriver = true;
  const Word result = std::apply(real, arguments);
  isInDriver = false;
  return result;
}

} // namespace

#define FORWARD(name, statusAt)                                                                    \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i,     \
                       Word j) {                                                                   \
    static const auto real = reinterpret_cast<Function>(dlsym(RTLD_NEXT, #name));                  \
    return forward(#name, real, statusAt, {a, b, c, d, e, f, g, h, i, j});                         \
  }

FORWARD(clBuildProgram, ReturnsStatus)
FORWARD(clCreateBuffer, 4)
FORWARD(clCreateCommandQueue, 3)
FORWARD(clCreateContext, 5)
FORWARD(clCreateKernelsInProgram, ReturnsStatus)
FORWARD(clCreateProgramWithBinary, 6)
FORWARD(clCreateProgramWithSource, 4)
FORWARD(clCreateUserEvent, 1)
FORWARD(clEnqueueCopyBuffer, ReturnsStatus)
FORWARD(clEnqueueMapBuffer, 9)
FORWARD(clEnqueueMarkerWithWaitList, ReturnsStatus)
FORWARD(clEnqueueMigrateMemObjects, ReturnsStatus)
FORWARD(clEnqueueNDRangeKernel, ReturnsStatus)
FORWARD(clEnqueueReadBuffer, ReturnsStatus)
FORWARD(clEnqueueUnmapMemObject, ReturnsStatus)
FORWARD(clEnqueueWriteBuffer, ReturnsStatus)
FORWARD(clFlush, ReturnsStatus)
FORWARD(clGetDeviceIDs, ReturnsStatus)
FORWARD(clGetDeviceInfo, ReturnsStatus)
FORWARD(clGetEventInfo, ReturnsStatus)
FORWARD(clGetEventProfilingInfo, ReturnsStatus)
FORWARD(clGetKernelInfo, ReturnsStatus)
FORWARD(clGetKernelWorkGroupInfo, ReturnsStatus)
FORWARD(clGetPlatformIDs, ReturnsStatus)
FORWARD(clGetProgramBuildInfo, ReturnsStatus)
FORWARD(clGetProgramInfo, ReturnsStatus)
FORWARD(clReleaseCommandQueue, ReturnsStatus)
FORWARD(clReleaseEvent, ReturnsStatus)
FORWARD(clReleaseMemObject, ReturnsStatus)
FORWARD(clReleaseProgram, ReturnsStatus)
FORWARD(clRetainEvent, ReturnsStatus)
FORWARD(clRetainMemObject, ReturnsStatus)
FORWARD(clSetKernelArg, ReturnsStatus)
FORWARD(clSetUserEventStatus, ReturnsStatus)
FORWARD(clWaitForEvents, ReturnsStatus)
