// The states of a process in which an OpenCL driver cannot be used.
#ifndef LOOPWRIGHT_RUNTIME_PROCESS_H
#define LOOPWRIGHT_RUNTIME_PROCESS_H

#include <stdbool.h>

// False once the process has begun to exit, in a child that was forked after the driver started,
// and while the program watches for children. Takes no lock, since a fork may have left any held.
bool lw_process_can_use_driver(void);

bool lw_is_main_thread(void);

// Call it before the first OpenCL call, so that a later fork can be recognised.
void lw_note_driver_start(void);

// Call it after anything that may have made the driver register destructors.
void lw_watch_for_exit(void);

#endif
