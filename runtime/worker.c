#include "worker.h"

#include "cl_error.h"
#include "thread.h"

#include <stdlib.h>

struct lw_worker {
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  lw_task_queue tasks;
  bool must_stop;
};

static void wait_for_inputs(lw_task *self) {
  if (self->inputs.count > 0)
    lw_check(self->where, "clWaitForEvents",
             clWaitForEvents((cl_uint)self->inputs.count, self->inputs.items));
  for (size_t k = 0; k < self->inputs.count; ++k)
    clReleaseEvent(self->inputs.items[k]);
  free(self->inputs.items);
}

static void *work(void *argument) {
  lw_worker *self = argument;
  for (;;) {
    pthread_mutex_lock(&self->lock);
    while (!self->tasks.first && !self->must_stop)
      pthread_cond_wait(&self->changed, &self->lock);
    lw_task *next = lw_pop_task(&self->tasks);
    pthread_mutex_unlock(&self->lock);
    if (!next)
      return NULL;
    wait_for_inputs(next);
    lw_run_task(next, false);
  }
}

lw_worker *lw_start_worker(const char *where) {
  lw_worker *worker = lw_allocate(1, sizeof *worker);
  pthread_mutex_init(&worker->lock, NULL);
  pthread_cond_init(&worker->changed, NULL);
  worker->thread = lw_start_thread(where, work, worker);
  return worker;
}

void lw_hand_over_task(lw_worker *worker, lw_task *next) {
  pthread_mutex_lock(&worker->lock);
  lw_push_task(&worker->tasks, next);
  pthread_cond_signal(&worker->changed);
  pthread_mutex_unlock(&worker->lock);
}

void lw_stop_worker(lw_worker *worker) {
  if (!worker)
    return;
  pthread_mutex_lock(&worker->lock);
  worker->must_stop = true;
  pthread_cond_signal(&worker->changed);
  pthread_mutex_unlock(&worker->lock);
  pthread_join(worker->thread, NULL);
  pthread_cond_destroy(&worker->changed);
  pthread_mutex_destroy(&worker->lock);
  free(worker);
}
