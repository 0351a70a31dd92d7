// The LOOPWRIGHT_* environment variables.
#ifndef LOOPWRIGHT_RUNTIME_SETTINGS_H
#define LOOPWRIGHT_RUNTIME_SETTINGS_H

#include <stdbool.h>

enum { LW_MAX_QUEUES = 64 };

typedef struct lw_settings {
  const char *device; // Null: the best one present.
  bool always_copy;
  unsigned in_order_queues; // Zero: one out-of-order queue where that is offered.
  bool fallback_is_fatal;
  const char *trace_path;      // Null: no trace.
  const char *cache_directory; // Null: no cache.
  unsigned timeout_ms;         // Zero: no limit.
} lw_settings;

// Reads the environment on the first call. A bad value is fatal.
const lw_settings *lw_get_settings(void);

#endif
