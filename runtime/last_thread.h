// A program whose main thread calls pthread_exit ends with its last thread. The driver's threads
// never end, so they must not count.
#ifndef LOOPWRIGHT_RUNTIME_LAST_THREAD_H
#define LOOPWRIGHT_RUNTIME_LAST_THREAD_H

// A new thread inherits its creator's name. That is how the driver's threads are recognised.
typedef struct lw_thread_name {
  char text[16];
} lw_thread_name;

// Threads that the calling thread starts between these two calls count as the driver's. The first
// renames the calling thread and returns its old name, which the second restores.
lw_thread_name lw_begin_driver_threads(void);
void lw_end_driver_threads(lw_thread_name own);

#endif
