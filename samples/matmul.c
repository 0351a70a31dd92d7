// The product of two n x n matrices, as the textbook writes it. -DSAMPLE_FLOAT makes them float.
#include "sample.h"

void compute(int n, const sample_real *a, const sample_real *b, sample_real *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i * n + j] = 0;
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 1000, 16384);
  sample_real *a = sample_allocate(n * n, sizeof *a);
  sample_real *b = sample_allocate(n * n, sizeof *b);
  sample_real *c = sample_allocate(n * n, sizeof *c);
  sample_fill_reals(a, n * n, 1);
  sample_fill_reals(b, n * n, 2);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_start_timer(&run);
    compute(n, a, b, c);
    sample_stop_timer(&run);
  }
  sample_record_reals(&run, c, n * n);
  sample_report(&run);
  free(a);
  free(b);
  free(c);
  return 0;
}
