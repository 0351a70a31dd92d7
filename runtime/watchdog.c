#include "watchdog.h"

#include "report.h"
#include "settings.h"
#include "thread.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// With no time limit set, a wait with an unset user event prints a warning after this long.
enum { PATIENCE_MS = 10000 };

static void print_command(FILE *out, const lw_command *command) {
  fprintf(out, "#%" PRIu64 " %s '%s'", command->number, lw_command_kind_name(command->kind),
          command->subject);
}

static void print_blockers(FILE *out, const lw_watchdog *dog, const lw_command *command) {
  bool any = false;
  for (size_t k = 0; k < command->after.count; ++k) {
    const lw_command *earlier = lw_find_pending(dog->graph, command->after.items[k]);
    if (!earlier || lw_poll_command(dog->where, earlier) == CL_COMPLETE)
      continue;
    fputs(any ? ", " : " waits for ", out);
    print_command(out, earlier);
    any = true;
  }
  if (!any)
    fputs(command->kind == LW_COMMAND_HOST ? " is running" : " waits for the device", out);
}

// Returns a line for each unfinished command, which the caller frees. Needs the signals' lock.
static char *list_pending(const lw_watchdog *dog) {
  char *list = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&list, &size);
  if (!out)
    lw_die("%s: out of memory", dog->where);
  const lw_graph *graph = dog->graph;
  for (size_t k = graph->oldest; k < graph->commands.count; ++k) {
    const lw_command *command = &graph->commands.items[k];
    const cl_int status = lw_poll_command(dog->where, command);
    if (status == CL_COMPLETE)
      continue;
    fputs("\n  ", out);
    print_command(out, command);
    fprintf(out, " at %s", command->where);
    if (command->kind == LW_COMMAND_USER)
      fputs(command->number == dog->signals->failed ? " has failed" : " is not set", out);
    else if (status == CL_RUNNING)
      fputs(" is running", out);
    else
      print_blockers(out, dog, command);
  }
  fclose(out);
  return list;
}

// Needs the signals' lock.
static void die_if_signal_failed(const lw_watchdog *dog) {
  if (dog->signals->failed)
    lw_die("%s: user event '%s' failed; pending commands:%s", dog->where,
           lw_find_pending(dog->graph, dog->signals->failed)->subject, list_pending(dog));
}

static struct timespec deadline_after(unsigned milliseconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  const long nanoseconds = deadline.tv_nsec + (long)(milliseconds % 1000) * 1000000;
  deadline.tv_sec += milliseconds / 1000 + nanoseconds / 1000000000;
  deadline.tv_nsec = nanoseconds % 1000000000;
  return deadline;
}

static void report_expiry(const lw_watchdog *dog) {
  if (dog->timeout_ms)
    lw_die("%s: timed out after %u ms (LOOPWRIGHT_TIMEOUT_MS); pending commands:%s", dog->where,
           dog->timeout_ms, list_pending(dog));
  if (dog->signals->unset == 0)
    return;
  char *list = list_pending(dog);
  lw_warn("%s: still waiting after %d ms, and a user event is not set; pending commands:%s",
          dog->where, PATIENCE_MS, list);
  free(list);
}

static void *watch(void *argument) {
  lw_watchdog *dog = argument;
  lw_signals *signals = dog->signals;
  const struct timespec deadline = deadline_after(dog->timeout_ms ? dog->timeout_ms : PATIENCE_MS);
  bool has_expired = false;
  pthread_mutex_lock(&signals->lock);
  // The waiting thread needs this lock to end its wait, so the graph cannot change during a report.
  while (!dog->has_ended) {
    die_if_signal_failed(dog);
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

void lw_start_watchdog(lw_watchdog *dog, const char *where, const lw_graph *graph,
                       lw_signals *signals) {
  *dog = (lw_watchdog){where, graph, signals, lw_get_settings()->timeout_ms};
  pthread_mutex_lock(&signals->lock);
  die_if_signal_failed(dog);
  dog->has_thread = graph->wait_list.count > 0 && (dog->timeout_ms || signals->unset > 0);
  pthread_mutex_unlock(&signals->lock);
  if (dog->has_thread)
    dog->thread = lw_start_thread(where, watch, dog);
}

void lw_stop_watchdog(lw_watchdog *dog) {
  if (!dog->has_thread)
    return;
  pthread_mutex_lock(&dog->signals->lock);
  dog->has_ended = true;
  pthread_cond_broadcast(&dog->signals->changed);
  pthread_mutex_unlock(&dog->signals->lock);
  pthread_join(dog->thread, NULL);
}
