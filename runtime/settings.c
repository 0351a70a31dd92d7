#include "settings.h"

#include "format.h"
#include "report.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static lw_settings settings;

// An empty variable counts as unset.
static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static const char *read_text(const char *name) {
  const char *value = variable(name);
  return value ? lw_format("%s", value) : NULL;
}

// Returns whether the variable picks `alternative` over `usual`.
static bool read_choice(const char *name, const char *usual, const char *alternative) {
  const char *value = variable(name);
  if (!value || strcmp(value, usual) == 0)
    return false;
  if (strcmp(value, alternative) != 0)
    lw_die("%s is '%s'; expected '%s' or '%s'", name, value, usual, alternative);
  return true;
}

// Returns zero unless `text` is a decimal number from 1 to `limit`.
static unsigned parse_count(const char *text, unsigned limit) {
  if (text[strspn(text, "0123456789")] != '\0')
    return 0;
  const unsigned long count = strtoul(text, NULL, 10);
  return count <= limit ? (unsigned)count : 0;
}

static unsigned read_queue_count(void) {
  const char *value = variable("LOOPWRIGHT_QUEUES");
  if (!value || strcmp(value, "auto") == 0)
    return 0;
  const unsigned count = parse_count(value, LW_MAX_QUEUES);
  if (!count)
    lw_die("LOOPWRIGHT_QUEUES is '%s'; expected 'auto' or a count from 1 to %d", value,
           LW_MAX_QUEUES);
  return count;
}

static unsigned read_timeout(void) {
  const char *value = variable("LOOPWRIGHT_TIMEOUT_MS");
  if (!value)
    return 0;
  const unsigned milliseconds = parse_count(value, INT_MAX);
  if (!milliseconds)
    lw_die("LOOPWRIGHT_TIMEOUT_MS is '%s'; expected milliseconds from 1 to %d", value, INT_MAX);
  return milliseconds;
}

static const char *read_cache_directory(void) {
  const char *chosen = variable("LOOPWRIGHT_CACHE"), *caches = variable("XDG_CACHE_HOME");
  if (chosen)
    return strcmp(chosen, "off") == 0 ? NULL : lw_format("%s", chosen);
  if (caches)
    return lw_format("%s/loopwright", caches);
  return variable("HOME") ? lw_format("%s/.cache/loopwright", variable("HOME")) : NULL;
}

static void read_settings(void) {
  settings.device = read_text("LOOPWRIGHT_DEVICE");
  settings.always_copy = read_choice("LOOPWRIGHT_TRANSFERS", "auto", "copy");
  settings.in_order_queues = read_queue_count();
  settings.fallback_is_fatal = read_choice("LOOPWRIGHT_FALLBACK", "host", "never");
  settings.trace_path = read_text("LOOPWRIGHT_TRACE");
  settings.cache_directory = read_cache_directory();
  settings.timeout_ms = read_timeout();
}

const lw_settings *lw_get_settings(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
  return &settings;
}
