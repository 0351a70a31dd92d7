#include "wait.h"

#include "region.h"
#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// OpenCL has no wait with a time limit, so a second thread watches the clock.
typedef struct watchdog {
  const lw_region *region;
  unsigned timeout_ms;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t wait_ended;
  bool has_ended;
} watchdog;

static void print_command(FILE *out, const lw_command *command) {
  fprintf(out, "#%" PRIu64 " %s '%s'", command->number, lw_command_kind_name(command->kind),
          command->subject);
}

static void print_blockers(FILE *out, const lw_region *region, const lw_command *command) {
  bool any = false;
  for (size_t k = 0; k < command->after.count; ++k) {
    const lw_command *earlier = lw_find_pending(&region->graph, command->after.items[k]);
    if (!earlier || lw_poll_command(region, earlier) == CL_COMPLETE)
      continue;
    fputs(any ? ", " : " waits for ", out);
    print_command(out, earlier);
    any = true;
  }
  if (!any)
    fputs(" waits for the device", out);
}

static _Noreturn void die_of_timeout(const lw_region *region, unsigned timeout_ms) {
  char *list = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&list, &size);
  for (size_t k = 0; out && k < region->graph.pending.count; ++k) {
    const lw_command *command = &region->graph.pending.items[k];
    const cl_int status = lw_poll_command(region, command);
    if (status == CL_COMPLETE)
      continue;
    fputs("\n  ", out);
    print_command(out, command);
    if (status == CL_RUNNING)
      fputs(" is running", out);
    else
      print_blockers(out, region, command);
  }
  if (out)
    fclose(out);
  lw_die("%s: timed out after %u ms (LOOPWRIGHT_TIMEOUT_MS); pending commands:%s", region->where,
         timeout_ms, list ? list : "");
}

static struct timespec deadline_after(unsigned milliseconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  const long nanoseconds = deadline.tv_nsec + (long)(milliseconds % 1000) * 1000000;
  deadline.tv_sec += milliseconds / 1000 + nanoseconds / 1000000000;
  deadline.tv_nsec = nanoseconds % 1000000000;
  return deadline;
}

static void *watch(void *argument) {
  watchdog *dog = argument;
  const struct timespec deadline = deadline_after(dog->timeout_ms);
  pthread_mutex_lock(&dog->lock);
  // Reporting under the lock keeps the waiting thread from freeing the region.
  while (!dog->has_ended)
    if (pthread_cond_timedwait(&dog->wait_ended, &dog->lock, &deadline) == ETIMEDOUT &&
        !dog->has_ended)
      die_of_timeout(dog->region, dog->timeout_ms);
  pthread_mutex_unlock(&dog->lock);
  return NULL;
}

static void start_watchdog(watchdog *dog) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&dog->wait_ended, &attributes);
  pthread_condattr_destroy(&attributes);
  pthread_mutex_init(&dog->lock, NULL);

  // The program's signals must not land on this thread.
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const int error = pthread_create(&dog->thread, NULL, watch, dog);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (error)
    lw_die("%s: cannot start a thread for LOOPWRIGHT_TIMEOUT_MS: %s", dog->region->where,
           strerror(error));
}

static void stop_watchdog(watchdog *dog) {
  pthread_mutex_lock(&dog->lock);
  dog->has_ended = true;
  pthread_cond_signal(&dog->wait_ended);
  pthread_mutex_unlock(&dog->lock);
  pthread_join(dog->thread, NULL);
  pthread_cond_destroy(&dog->wait_ended);
  pthread_mutex_destroy(&dog->lock);
}

void lw_wait_for_pending_commands(lw_region *region) {
  lw_graph *graph = &region->graph;
  if (graph->pending.count == 0)
    return;
  watchdog dog = {.region = region, .timeout_ms = lw_get_settings()->timeout_ms};
  if (dog.timeout_ms)
    start_watchdog(&dog);

  for (unsigned k = 0; k < region->device->queue_count; ++k)
    lw_check(region->where, "clFlush", clFlush(region->device->queues[k]));
  graph->wait_list.count = 0;
  for (size_t k = 0; k < graph->pending.count; ++k) {
    // A command enqueued behind one that had already failed may never finish, so look first.
    lw_poll_command(region, &graph->pending.items[k]);
    LW_APPEND(graph->wait_list, graph->pending.items[k].event);
  }
  // clFinish would hide a failure, and wait for other threads' regions too.
  const cl_int error = clWaitForEvents((cl_uint)graph->wait_list.count, graph->wait_list.items);

  if (dog.timeout_ms)
    stop_watchdog(&dog);
  // Retiring comes first because it can name the command that failed.
  lw_retire_finished_commands(region);
  lw_check(region->where, "clWaitForEvents", error);
}
