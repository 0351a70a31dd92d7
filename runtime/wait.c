#include "wait.h"

#include "caller_state.h"
#include "cl_error.h"
#include "region.h"
#include "report.h"
#include "thread.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// With no time limit, a wait behind a user event that nobody sets speaks up after this long.
enum { PATIENCE_MS = 10000 };

// OpenCL has no wait with a time limit, so a second thread watches the clock and the signals.
typedef struct watchdog {
  lw_region *region;
  unsigned timeout_ms;
  bool has_ended; // Guarded by the signals' lock.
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
    fputs(command->kind == LW_COMMAND_HOST ? " is running" : " waits for the device", out);
}

// Returns a line for each unfinished command, which the caller frees. Needs the signals' lock.
static char *list_pending(const lw_region *region) {
  char *list = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&list, &size);
  if (!out)
    lw_die("%s: out of memory", region->where);
  const lw_graph *graph = &region->graph;
  for (size_t k = graph->oldest; k < graph->commands.count; ++k) {
    const lw_command *command = &graph->commands.items[k];
    const cl_int status = lw_poll_command(region, command);
    if (status == CL_COMPLETE)
      continue;
    fputs("\n  ", out);
    print_command(out, command);
    fprintf(out, " at %s", command->where);
    if (command->kind == LW_COMMAND_USER)
      fputs(command->number == region->signals.failed ? " has failed" : " is not set", out);
    else if (status == CL_RUNNING)
      fputs(" is running", out);
    else
      print_blockers(out, region, command);
  }
  fclose(out);
  return list;
}

// Needs the signals' lock.
static void die_if_signal_failed(const lw_region *region) {
  if (region->signals.failed)
    lw_die("%s: user event '%s' failed; pending commands:%s", region->where,
           lw_find_pending(&region->graph, region->signals.failed)->subject, list_pending(region));
}

static struct timespec deadline_after(unsigned milliseconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  const long nanoseconds = deadline.tv_nsec + (long)(milliseconds % 1000) * 1000000;
  deadline.tv_sec += milliseconds / 1000 + nanoseconds / 1000000000;
  deadline.tv_nsec = nanoseconds % 1000000000;
  return deadline;
}

static void report_expiry(const watchdog *dog) {
  const lw_region *region = dog->region;
  if (dog->timeout_ms)
    lw_die("%s: timed out after %u ms (LOOPWRIGHT_TIMEOUT_MS); pending commands:%s", region->where,
           dog->timeout_ms, list_pending(region));
  if (region->signals.unset == 0)
    return;
  char *list = list_pending(region);
  lw_warn("%s: still waiting after %d ms, and a user event is not set; pending commands:%s",
          region->where, PATIENCE_MS, list);
  free(list);
}

static void *watch(void *argument) {
  watchdog *dog = argument;
  lw_signals *signals = &dog->region->signals;
  const struct timespec deadline = deadline_after(dog->timeout_ms ? dog->timeout_ms : PATIENCE_MS);
  bool has_expired = false;
  pthread_mutex_lock(&signals->lock);
  // Reporting under the lock keeps the waiting thread from changing the region.
  while (!dog->has_ended) {
    die_if_signal_failed(dog->region);
    if (has_expired) {
      pthread_cond_wait(&signals->changed, &signals->lock);
      continue;
    }
    has_expired = pthread_cond_timedwait(&signals->changed, &signals->lock, &deadline) == ETIMEDOUT;
    if (has_expired && !dog->has_ended)
      report_expiry(dog);
  }
  pthread_mutex_unlock(&signals->lock);
  return NULL;
}

// Every wait comes here, with its events in the graph's wait list.
static void block(lw_region *region) {
  lw_graph *graph = &region->graph;
  lw_signals *signals = &region->signals;
  pthread_mutex_lock(&signals->lock);
  die_if_signal_failed(region);
  watchdog dog = {region, lw_get_settings()->timeout_ms};
  const bool is_watched = dog.timeout_ms || signals->unset > 0;
  pthread_mutex_unlock(&signals->lock);
  if (graph->wait_list.count == 0)
    return;
  const pthread_t thread =
      is_watched ? lw_start_thread(region->where, watch, &dog) : pthread_self();

  lw_flush_queues(region);
  // A command enqueued behind one that had already failed may never finish, so look first.
  for (size_t k = graph->oldest; k < graph->commands.count; ++k)
    lw_poll_command(region, &graph->commands.items[k]);
  // clFinish would hide a failure.
  const cl_int error = clWaitForEvents((cl_uint)graph->wait_list.count, graph->wait_list.items);

  if (is_watched) {
    pthread_mutex_lock(&signals->lock);
    dog.has_ended = true;
    pthread_cond_broadcast(&signals->changed);
    pthread_mutex_unlock(&signals->lock);
    pthread_join(thread, NULL);
  }
  // Polling can name the command that failed.
  for (size_t k = graph->oldest; error != CL_SUCCESS && k < graph->commands.count; ++k)
    lw_poll_command(region, &graph->commands.items[k]);
  lw_check(region->where, "clWaitForEvents", error);
  lw_retire_finished_commands(region);
}

static void await(lw_graph *graph, lw_command_number number) {
  const lw_command *command = lw_find_pending(graph, number);
  if (command)
    LW_APPEND(graph->wait_list, command->event);
}

static void await_all(lw_graph *graph, const lw_command_set *commands) {
  for (size_t k = 0; commands && k < commands->count; ++k)
    await(graph, commands->items[k].number);
}

static void run_calls_before(lw_region *region, const lw_command_set *commands) {
  for (size_t k = 0; commands && k < commands->count; ++k)
    lw_run_calls_through(region, commands->items[k].number);
}

void lw_wait_for_inputs(lw_region *region, lw_command_number number) {
  lw_graph *graph = &region->graph;
  const lw_command *command = lw_find_pending(graph, number);
  graph->wait_list.count = 0;
  for (size_t k = 0; k < command->after.count; ++k)
    await(graph, command->after.items[k]);
  block(region);
}

void lw_wait_through(lw_region *region, lw_command_number last) {
  lw_graph *graph = &region->graph;
  lw_run_calls_through(region, last);
  graph->wait_list.count = 0;
  for (lw_command_number number = lw_oldest_pending(graph); number <= last; ++number)
    await(graph, number);
  block(region);
}

void lw_wait_for_commands(lw_region *region, const lw_command_set *commands) {
  run_calls_before(region, commands);
  region->graph.wait_list.count = 0;
  await_all(&region->graph, commands);
  block(region);
}

void lw_wait_list(lw_region *self, const lw_event *awaited, size_t count) {
  LW_KEEP_CALLER_STATE;
  for (size_t k = 0; k < count; ++k)
    run_calls_before(self, lw_commands_named_by(self, awaited[k]));
  self->graph.wait_list.count = 0;
  for (size_t k = 0; k < count; ++k)
    await_all(&self->graph, lw_commands_named_by(self, awaited[k]));
  block(self);
}

void lw_wait(lw_region *self, lw_event awaited) {
  lw_wait_list(self, &awaited, 1);
}

void lw_finish(lw_region *self) {
  LW_KEEP_CALLER_STATE;
  lw_wait_through(self, self->graph.last_number);
}
