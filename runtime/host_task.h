// Host code as commands of the graph.
//
// A task works on copies of the ranges that it is given, so it shares no memory with the device.
// The region's own thread waits for those copies, runs the task and sets its user event. What
// depends on the task is thus released however the caller spends the meantime.
#ifndef LOOPWRIGHT_RUNTIME_HOST_TASK_H
#define LOOPWRIGHT_RUNTIME_HOST_TASK_H

#include "loopwright/runtime.h"

typedef struct lw_worker lw_worker;

// All tasks must have finished. The worker may be null.
void lw_stop_worker(lw_worker *worker);

#endif
