// Several threads run regions at once, each with a user event that yet another thread sets, a
// kernel and a host task. A region adds 5 to its thread's counter.
#include <loopwright/runtime.h>

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, REGIONS = 20 };

static const char *const lines[] = {
    "kernel void add(global int *counter, global const int *term) { *counter += *term; }\n", 0};
static lw_program program = {lines, 0, 0};
static int term = 2;

static void add_three(void *const *arguments) {
  *(int *)arguments[0] += 3;
}

static void *set_signal(void *signal) {
  lw_set_signal(signal);
  return NULL;
}

static void run_region(int *counter) {
  lw_region *region = lw_region_begin("threads.c");
  lw_buffer *own =
      lw_region_buffer(region, "counter", counter, 0, 1, sizeof(int), LW_READ | LW_WRITE);
  lw_buffer *common = lw_region_buffer(region, "term", &term, 0, 1, sizeof term, LW_READ);
  if (lw_region_start(region, &program, NULL) == LW_ON_HOST)
    return;
  lw_event gate = LW_NO_EVENT, last = LW_NO_EVENT;
  pthread_t setter;
  pthread_create(&setter, NULL, set_signal, lw_user_event(region, &gate, "gate"));
  lw_after(region, gate);
  lw_upload(region, &last, own);
  lw_after(region, last);
  lw_upload(region, &last, common);
  lw_after(region, last);
  lw_arg_buffer(region, own);
  lw_arg_buffer(region, common);
  lw_launch(region, &last, "add", 1, 1, 1, 1, 1);
  lw_after(region, last);
  lw_arg_range(region, own, 0, 1, LW_READ | LW_WRITE);
  lw_host_task(region, &last, "add_three", add_three);
  lw_after(region, last);
  lw_download(region, &last, own, 0, 1);
  lw_region_end(region);
  pthread_join(setter, NULL);
}

static void *run_regions(void *counter) {
  for (int k = 0; k < REGIONS; k++)
    run_region(counter);
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  int counters[THREADS] = {0, 1, 2, 3};
  for (int k = 0; k < THREADS; k++)
    pthread_create(&threads[k], NULL, run_regions, &counters[k]);
  for (int k = 0; k < THREADS; k++) {
    pthread_join(threads[k], NULL);
    printf("%d%c", counters[k], k + 1 < THREADS ? ' ' : '\n');
  }
  return 0;
}
