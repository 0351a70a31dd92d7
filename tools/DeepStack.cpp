#include "tools/DeepStack.h"

#include <csignal>
#include <cstdint>
#include <exception>
#include <sys/mman.h>
#include <ucontext.h>

namespace lw {
namespace {

/// From the lowest address: the signal handlers' stack, a guard, and the stack proper. Pages take
/// memory only once they are used.
constexpr size_t SignalBytes = 1 << 20, GuardBytes = 1 << 20, AllBytes = 512 << 20;

struct Call {
  const std::function<void()> &work;
  char *memory;
  std::exception_ptr failure;
};

thread_local Call *current = nullptr;

void runCurrent() {
  try {
    current->work();
  } catch (...) {
    current->failure = std::current_exception();
  }
}

} // namespace

void onDeepStack(const std::function<void()> &work) {
  void *memory = current ? MAP_FAILED
                         : mmap(nullptr, AllBytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  // The thread is on such a stack already, or `ulimit -v` leaves no room for one.
  if (memory == MAP_FAILED)
    return work();
  Call call{work, static_cast<char *>(memory)};
  mprotect(call.memory + SignalBytes, GuardBytes, PROT_NONE);
  stack_t forSignals{.ss_sp = memory, .ss_size = SignalBytes}, before;
  sigaltstack(&forSignals, &before);

  ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = memory, .ss_size = AllBytes};
  callee.uc_link = &caller;
  makecontext(&callee, runCurrent, 0);
  current = &call;
  swapcontext(&caller, &callee);
  current = nullptr;

  sigaltstack(&before, nullptr);
  munmap(memory, AllBytes);
  if (call.failure)
    std::rethrow_exception(call.failure);
}

bool overflowsDeepStack(const void *address) {
  return current && uintptr_t(address) - uintptr_t(current->memory + SignalBytes) < GuardBytes;
}

} // namespace lw
