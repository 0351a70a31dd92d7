// Times the steps from which `optimize` predicts a nest's time. It prints a Markdown table, and is
// meant to be built without vectors.
#include "../sample.h"

enum { ROW = 1024, SIDE = 256, TRIES = 2000 };

static double row[ROW], other[ROW], matrix[SIDE][SIDE + 1], packed[SIDE][SIDE];
static int indices[ROW];
static volatile double sink;
static volatile int stride = 1;

// Each of these returns how many steps it has taken.

static int add_independently(void) {
  double a = sink, b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6, h = a + 7;
  const double step = row[0];
  for (int i = 0; i < ROW; i++)
    a += step, b += step, c += step, d += step, e += step, f += step, g += step, h += step;
  sink = (a + b + c + d + e + f + g + h) * 0;
  return 8 * ROW;
}

static int add_in_turn(void) {
  double sum = 0;
  for (int i = 0; i < ROW; i++)
    sum += row[i];
  sink = sum * 0;
  return ROW;
}

static int walk_row(void) {
  const int step = stride;
  for (int i = 0; i < ROW; i += step)
    other[i] = row[i];
  return 2 * ROW;
}

static int walk_columns(void) {
  for (int j = 0; j < SIDE; j++)
    for (int i = 0; i < SIDE; i++)
      other[i] += matrix[i][j];
  return SIDE * SIDE;
}

static int pack(void) {
  enum { STRIP = 8 };
  double *to = &packed[0][0];
  for (int strip = 0; strip < SIDE; strip += STRIP)
    for (int k = 0; k < SIDE; k++)
      for (int i = 0; i < STRIP; i++)
        *to++ = matrix[strip + i][k];
  sink = packed[stride][stride] * 0;
  return SIDE * SIDE;
}

static int scan(void) {
  int low = INT32_MAX, high = INT32_MIN;
#ifdef _OPENMP
#pragma omp simd reduction(min : low) reduction(max : high)
#endif
  for (int i = 0; i < ROW; i++) {
    low = indices[i] < low ? indices[i] : low;
    high = indices[i] > high ? indices[i] : high;
  }
  sink = low > high;
  return ROW;
}

static int call_library(void) {
  for (int i = 0; i < ROW; i++)
    other[i] = exp(row[i]);
  return ROW;
}

static int fork_and_join(void) {
#ifdef _OPENMP
#pragma omp parallel for schedule(dynamic)
#endif
  for (int piece = 0; piece < 16; piece++)
    packed[piece][0] += 1;
  return 1;
}

static void report(const char *what, int (*steps)(void)) {
  struct sample_run run = {0};
  int count = 0;
  while (run.calls < TRIES) {
    sample_start_timer(&run);
    count = steps();
    sample_stop_timer(&run);
  }
  printf("| %s | %.2f |\n", what, 1e9 * run.best_warm_seconds / count);
}

int main(void) {
  sample_fill_doubles(row, ROW, 1);
  sample_fill_doubles(matrix, sizeof matrix / sizeof matrix[0][0], 2);
  for (int i = 0; i < ROW; i++)
    indices[i] = (int)(1000 * sample_random(3, i));
  printf("| Step | Nanoseconds |\n| --- | ---: |\n");
  report("An addition among independent ones", add_independently);
  report("An addition that waits for the last", add_in_turn);
  report("An access along a row", walk_row);
  report("An access down a column", walk_columns);
  report("Packing an element", pack);
  report("Scanning an index", scan);
  report("A call of `exp`", call_library);
  report("Starting and joining threads", fork_and_join);
  return other[0] < 0;
}
