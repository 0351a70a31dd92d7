#include "signals.h"

#include "caller_state.h"
#include "cl_error.h"
#include "report.h"

#include <stdlib.h>
#include <time.h>

struct lw_signal {
  lw_signals *owner;
  const char *where, *name;
  lw_command_number number;
  cl_event event;
  bool is_set;
};

void lw_init_signals(lw_signals *signals) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&signals->changed, &attributes);
  pthread_condattr_destroy(&attributes);
  pthread_mutex_init(&signals->lock, NULL);
}

bool lw_any_signal_unset(lw_signals *signals) {
  pthread_mutex_lock(&signals->lock);
  const bool any = signals->unset > 0;
  pthread_mutex_unlock(&signals->lock);
  return any;
}

lw_signal *lw_add_signal(const char *where, lw_signals *signals, const lw_command *command) {
  // The signal needs its own reference: the command may be retired while the thread that sets the
  // signal is still in clSetUserEventStatus.
  lw_check(where, "clRetainEvent", clRetainEvent(command->event));
  lw_signal *signal = lw_allocate(1, sizeof *signal);
  *signal = (lw_signal){signals, where, command->subject, command->number, command->event};
  pthread_mutex_lock(&signals->lock);
  LW_APPEND(signals->all, signal);
  ++signals->unset;
  pthread_mutex_unlock(&signals->lock);
  return signal;
}

static void settle(lw_signal *self, bool succeeded) {
  LW_KEEP_CALLER_STATE;
  lw_signals *signals = self->owner;
  pthread_mutex_lock(&signals->lock);
  if (self->is_set)
    lw_die("%s: user event '%s' is set twice", self->where, self->name);
  self->is_set = true;
  if (succeeded) {
    --signals->unset;
    lw_check(self->where, "clSetUserEventStatus", clSetUserEventStatus(self->event, CL_COMPLETE));
  } else if (!signals->failed) {
    signals->failed = self->number;
    pthread_cond_broadcast(&signals->changed);
  }
  pthread_mutex_unlock(&signals->lock);
}

void lw_set_signal(lw_signal *self) {
  settle(self, true);
}

void lw_fail_signal(lw_signal *self) {
  settle(self, false);
}

void lw_free_signals(lw_signals *signals) {
  pthread_mutex_lock(&signals->lock);
  for (size_t k = 0; k < signals->all.count; ++k) {
    clReleaseEvent(signals->all.items[k]->event);
    free(signals->all.items[k]);
  }
  free(signals->all.items);
  pthread_mutex_unlock(&signals->lock);
  pthread_cond_destroy(&signals->changed);
  pthread_mutex_destroy(&signals->lock);
}
