// ../matmul.c with its loops replaced by OpenBLAS: the same data and the same output, plus the
// kernel and thread count that OpenBLAS used, on standard error.
#include "../sample.h"

#include <cblas.h>

void compute(int n, const sample_real *a, const sample_real *b, sample_real *c) {
#ifdef SAMPLE_FLOAT
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
#else
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
#endif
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
  fprintf(stderr, "kernel %s\nthreads %d\n", openblas_get_corename(), openblas_get_num_threads());
  sample_report(&run);
  free(a);
  free(b);
  free(c);
  return 0;
}
