// A device that keeps to wait lists and to nothing else. It holds every command back until the main
// thread waits, and then runs them one by one in an awkward order. New buffers hold junk,
// unless they are given contents.
// It needs LOOPWRIGHT_TRANSFERS=copy. At exit it prints a hash of all that came back to the host.
//
//   LAYER_SEED=n    Picks among the ready commands at random. Without it the newest goes first.
//   LAYER_DROP=a,b  In each region, command b does not wait for command a, and runs just before it.
//                   The numbers are those of the runtime's trace.
//   LAYER_LATE=1    With LAYER_DROP, command a runs only when nothing else can.
#include <CL/cl.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <functional>
#include <list>
#include <map>
#include <random>
#include <string_view>
#include <thread>
#include <unistd.h>
#include <vector>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

using Bytes = std::vector<char>;
using Events = std::vector<cl_event>;

struct Command {
  int number;
  Events after;
  cl_event done;
  std::function<cl_int()> run;
};

std::list<Command> pending;
int lastNumber = 0;
std::map<cl_kernel, std::map<cl_uint, Bytes>> kernelArguments;
cl_context context = nullptr;
/// The only one that reaches the driver.
cl_command_queue queue = nullptr;

struct Downloads {
  /// The same in any order.
  size_t hash = 0;
  ~Downloads() {
    // The driver's child processes load this layer too.
    if (context)
      std::printf("downloads %zx\n", hash);
  }
} downloads;

const std::pair<int, int> dropped = [] {
  std::pair edge(0, 0);
  if (const char *text = std::getenv("LAYER_DROP"))
    std::sscanf(text, "%d,%d", &edge.first, &edge.second);
  return edge;
}();

bool allComplete(const Events &events) {
  return std::ranges::all_of(events, [](cl_event event) {
    cl_int status = CL_QUEUED;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status == CL_COMPLETE;
  });
}

cl_int defer(cl_uint count, const cl_event *list, cl_event *done, std::function<cl_int()> run) {
  *done = clCreateUserEvent(context, nullptr);
  Command command{lastNumber, {list, list + count}, *done, std::move(run)};
  for (const Command &earlier : pending)
    if (std::pair(earlier.number, command.number) == dropped)
      std::erase(command.after, earlier.done);
  std::ranges::for_each(command.after, clRetainEvent);
  clRetainEvent(*done);
  pending.push_back(command);
  return CL_SUCCESS;
}

std::list<Command>::iterator chooseNext() {
  static const char *const seed = std::getenv("LAYER_SEED");
  static std::mt19937 random(seed ? std::atoi(seed) : 0);
  std::vector<std::list<Command>::iterator> ready;
  for (auto at = pending.begin(); at != pending.end(); ++at)
    if (allComplete(at->after))
      ready.push_back(at);
  const auto isSource = [](auto command) { return command->number == dropped.first; };
  const auto source = std::ranges::find_if(ready, isSource);
  static const bool isLate = std::getenv("LAYER_LATE") != nullptr;
  if (!isLate && source != ready.end() &&
      !std::ranges::count(pending, dropped.second, &Command::number))
    return *source;
  if (ready.size() > 1)
    std::erase_if(ready, isSource);
  return ready.empty() ? pending.end() : seed ? ready[random() % ready.size()] : ready.back();
}

void runOne() {
  const auto next = chooseNext();
  if (next == pending.end()) {
    // A host task is running.
    std::this_thread::yield();
    return;
  }
  if (next->run() != CL_SUCCESS || clFinish(queue) != CL_SUCCESS)
    std::abort();
  clSetUserEventStatus(next->done, CL_COMPLETE);
  std::ranges::for_each(next->after, clReleaseEvent);
  clReleaseEvent(next->done);
  pending.erase(next);
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's names vary.

cl_mem clCreateBuffer(cl_context owner, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error) {
  if (!context) {
    context = owner;
    cl_device_id device = nullptr;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
  }
  // A region creates its buffers before its first command.
  lastNumber = 0;
  Bytes junk(size, 0x47);
  return REAL(clCreateBuffer)(owner, flags | CL_MEM_COPY_HOST_PTR, size,
                              flags & CL_MEM_COPY_HOST_PTR ? host : junk.data(), error);
}

cl_event clCreateUserEvent(cl_context owner, cl_int *error) {
  ++lastNumber;
  return REAL(clCreateUserEvent)(owner, error);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  const char *bytes = static_cast<const char *>(value);
  kernelArguments[kernel][index].assign(bytes, bytes + size);
  return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel kernel, cl_uint rank, const size_t *,
                              const size_t *global, const size_t *local, cl_uint count,
                              const cl_event *list, cl_event *done) {
  return defer(count, list, done,
               [kernel, rank, arguments = kernelArguments[kernel],
                items = std::vector(global, global + rank),
                group = std::vector(local, local + rank)] {
                 for (const auto &[index, bytes] : arguments)
                   REAL(clSetKernelArg)(kernel, index, bytes.size(), bytes.data());
                 return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, nullptr, items.data(),
                                                     group.data(), 0, nullptr, nullptr);
               });
}

cl_int clEnqueueWriteBuffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t size,
                            const void *from, cl_uint count, const cl_event *list, cl_event *done) {
  return defer(count, list, done, [=] {
    return REAL(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, offset, size, from, 0, nullptr,
                                      nullptr);
  });
}

cl_int clEnqueueReadBuffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t size,
                           void *to, cl_uint count, const cl_event *list, cl_event *done) {
  return defer(count, list, done, [=] {
    const cl_int status =
        REAL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, offset, size, to, 0, nullptr, nullptr);
    downloads.hash += std::hash<std::string_view>()({static_cast<const char *>(to), size});
    return status;
  });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue, cl_uint count, const cl_event *list,
                                   cl_event *done) {
  return defer(count, list, done, [] { return CL_SUCCESS; });
}

cl_int clWaitForEvents(cl_uint count, const cl_event *list) {
  while (gettid() == getpid() && !allComplete({list, list + count}))
    runOne();
  return REAL(clWaitForEvents)(count, list);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
