#include "thread.h"

#include "report.h"

#include <signal.h>
#include <string.h>

pthread_t lw_start_thread(const char *where, void *(*run)(void *), void *argument) {
  sigset_t blocked, previous;
  sigfillset(&blocked);
  // SIGPIPE stays unblocked, so that a host task that prints into a closed pipe ends the program,
  // as the original would.
  sigdelset(&blocked, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  pthread_t thread;
  const int error = pthread_create(&thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (error)
    lw_die("%s: cannot start a thread: %s", where, strerror(error));
  return thread;
}
