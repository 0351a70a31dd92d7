// A program whose main thread calls pthread_exit ends with its last thread. The driver's threads
// never end, so they must not count.
#ifndef LOOPWRIGHT_RUNTIME_LAST_THREAD_H
#define LOOPWRIGHT_RUNTIME_LAST_THREAD_H

// Threads inherit their name, which is how the driver's are told from the program's.
typedef struct lw_thread_name {
  char text[16];
} lw_thread_name;

// Counts the threads that this one starts from now on as the driver's. Returns its name so far.
lw_thread_name lw_begin_driver_threads(void);
void lw_end_driver_threads(lw_thread_name own);

#endif
