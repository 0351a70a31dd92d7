// The product of two n x n matrices, as the textbook writes it.
#include "sample.h"

void compute(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i * n + j] = 0.0;
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 1000, 16384);
  double *a = sample_allocate(n * n, sizeof *a);
  double *b = sample_allocate(n * n, sizeof *b);
  double *c = sample_allocate(n * n, sizeof *c);
  sample_fill_doubles(a, n * n, 1);
  sample_fill_doubles(b, n * n, 2);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_start_timer(&run);
    compute(n, a, b, c);
    sample_stop_timer(&run);
  }
  sample_record_doubles(&run, c, n * n);
  sample_report(&run);
  free(a);
  free(b);
  free(c);
  return 0;
}
