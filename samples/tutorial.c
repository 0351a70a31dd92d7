// The textbook dependence of distance (1,-1): j is parallel, and interchanging i and j is illegal
// until j is skewed.
#include "sample.h"

void compute(int n, double a[n][n], double b[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n - 1; j++)
      a[i][j] = a[i - 1][j + 1] + b[i][j];
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 1000, 16384);
  double(*a)[n] = sample_allocate(n, sizeof *a);
  double(*b)[n] = sample_allocate(n, sizeof *b);
  sample_fill_doubles(b, n * n, 2);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_fill_doubles(a, n * n, 1);
    sample_start_timer(&run);
    compute(n, a, b);
    sample_stop_timer(&run);
  }
  sample_record_doubles(&run, a, n * n);
  sample_report(&run);
  free(a);
  free(b);
  return 0;
}
