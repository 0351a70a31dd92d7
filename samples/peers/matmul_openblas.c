// ../matmul.c with its loops replaced by OpenBLAS: the same data and the same output, plus the
// kernel and thread count that OpenBLAS used, on standard error.
#include "../sample.h"

#include <cblas.h>

void compute(int n, const double *a, const double *b, double *c) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1.0, a, n, b, n, 0.0, c, n);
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
  fprintf(stderr, "kernel %s\nthreads %d\n", openblas_get_corename(), openblas_get_num_threads());
  sample_report(&run);
  free(a);
  free(b);
  free(c);
  return 0;
}
