#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "shield.h"

#include "last_thread.h"
#include "libraries.h"
#include "process.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static void block_all_but_faults(sigset_t *previous) {
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
  sigset_t blocked;
  sigfillset(&blocked);
  for (size_t k = 0; k < sizeof faults / sizeof *faults; ++k)
    sigdelset(&blocked, faults[k]);
  pthread_sigmask(SIG_BLOCK, &blocked, previous);
}

static void restore_handler(int number, const struct sigaction *saved) {
  struct sigaction now;
  // A new handler in the executable is the work of another of the program's threads.
  if (sigaction(number, NULL, &now) == 0 && now.sa_handler != saved->sa_handler &&
      !lw_lies_in_executable((uintptr_t)now.sa_handler))
    sigaction(number, saved, NULL);
}

void lw_shield_program(void (*use_driver)(void *), void *argument) {
  sigset_t mask;
  block_all_but_faults(&mask);
  struct sigaction *handlers = lw_allocate(NSIG, sizeof *handlers);
  for (int number = 1; number < NSIG; ++number)
    sigaction(number, NULL, &handlers[number]);
  stack_t stack;
  const bool has_saved_stack = sigaltstack(NULL, &stack) == 0;
  const lw_library_list libraries = lw_list_libraries();

  const lw_thread_name name = lw_begin_driver_threads();
  use_driver(argument);
  lw_end_driver_threads(name);

  lw_watch_for_exit();
  lw_note_driver_libraries(&libraries);
  free((void *)libraries.items);
  if (has_saved_stack)
    sigaltstack(&stack, NULL);
  for (int number = 1; number < NSIG; ++number)
    restore_handler(number, &handlers[number]);
  free(handlers);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}
