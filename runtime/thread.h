// Threads of the library's own.
#ifndef LOOPWRIGHT_RUNTIME_THREAD_H
#define LOOPWRIGHT_RUNTIME_THREAD_H

#include <pthread.h>

// The thread blocks all signals but SIGPIPE. Dies, naming the region, if it cannot start.
pthread_t lw_start_thread(const char *where, void *(*run)(void *), void *argument);

#endif
