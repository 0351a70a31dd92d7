// Threads of the library's own.
#ifndef LOOPWRIGHT_RUNTIME_THREAD_H
#define LOOPWRIGHT_RUNTIME_THREAD_H

#include <pthread.h>

// The thread gets none of the program's signals. Dies, naming the region, if it cannot start.
pthread_t lw_start_thread(const char *where, void *(*run)(void *), void *argument);

#endif
