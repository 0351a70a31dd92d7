#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "last_thread.h"

#include "format.h"
#include "process.h"
#include "thread.h"

#include <dirent.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define DRIVER_NAME "loopwright-cl"

enum { POLL_MICROSECONDS = 10000 };
enum { MAIN_HAS_ENDED = 1, DRIVER_HAS_THREADS = 2 };

// A thread of the program borrows the driver's name while it starts the driver or builds. While
// these counts differ, such a thread could be mistaken for one of the driver's.
static atomic_uint loans_begun, loans_ended;

// A thread that has just ended counts as the program's, since it may have started another.
static bool is_drivers(const char *thread) {
  char *path = lw_format("/proc/self/task/%s/comm", thread);
  FILE *file = fopen(path, "re");
  free(path);
  if (!file)
    return false;
  char name[32];
  const bool matches = fgets(name, sizeof name, file) && strcmp(name, DRIVER_NAME "\n") == 0;
  fclose(file);
  return matches;
}

static bool program_has_threads(void) {
  DIR *threads = opendir("/proc/self/task");
  if (!threads)
    return true;
  bool found = false;
  for (const struct dirent *each = readdir(threads); each && !found; each = readdir(threads)) {
    // The main thread stays listed after its end.
    const long id = strtol(each->d_name, NULL, 10);
    found = id > 0 && id != getpid() && !is_drivers(each->d_name);
  }
  closedir(threads);
  return found;
}

static void *exit_with_last_thread(void *unused) {
  (void)unused;
  prctl(PR_SET_NAME, DRIVER_NAME);
  for (;;) {
    usleep(POLL_MICROSECONDS);
    const unsigned ended = loans_ended;
    if (!program_has_threads() && loans_begun == ended)
      exit(EXIT_SUCCESS);
  }
}

// Starts the thread that ends the process, once main has ended and the driver has threads.
static void note(unsigned event) {
  static atomic_uint seen;
  const unsigned both = MAIN_HAS_ENDED | DRIVER_HAS_THREADS;
  if (atomic_fetch_or(&seen, event) == (both ^ event))
    pthread_detach(lw_start_thread("pthread_exit", exit_with_last_thread, NULL));
}

static void note_end_of_main(void *unused) {
  (void)unused;
  note(MAIN_HAS_ENDED);
}

// Only pthread_exit runs the destructor of a key; a return from main does not.
__attribute__((constructor)) static void watch_for_end_of_main(void) {
  static pthread_key_t key;
  if (lw_is_main_thread() && pthread_key_create(&key, note_end_of_main) == 0)
    pthread_setspecific(key, &key);
}

lw_thread_name lw_begin_driver_threads(void) {
  lw_thread_name own = {0};
  ++loans_begun;
  prctl(PR_GET_NAME, own.text);
  prctl(PR_SET_NAME, DRIVER_NAME);
  return own;
}

void lw_end_driver_threads(lw_thread_name own) {
  prctl(PR_SET_NAME, own.text);
  ++loans_ended;
  note(DRIVER_HAS_THREADS);
}
