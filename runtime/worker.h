// A thread that runs a region's host tasks in order, each once its inputs have finished.
#ifndef LOOPWRIGHT_RUNTIME_WORKER_H
#define LOOPWRIGHT_RUNTIME_WORKER_H

#include "task.h"

typedef struct lw_worker lw_worker;

// `where` names the region.
lw_worker *lw_start_worker(const char *where);

void lw_hand_over_task(lw_worker *worker, lw_task *next);

// Joins the thread and frees the worker, which may be null. All its tasks must have finished.
void lw_stop_worker(lw_worker *worker);

#endif
