// LU factorisation in place, by Gaussian elimination without pivoting.
#include "sample.h"

void compute(int n, double a[n][n]) {
  for (int pivot = 0; pivot < n; pivot++)
    for (int row = pivot + 1; row < n; row++) {
      a[row][pivot] /= a[pivot][pivot];
      for (int column = pivot + 1; column < n; column++)
        a[row][column] -= a[row][pivot] * a[pivot][column];
    }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 1800, 16384);
  double(*a)[n] = sample_allocate(n, sizeof *a);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_fill_doubles(a, n * n, 1);
    // A dominant diagonal makes pivoting unnecessary.
    for (int i = 0; i < n; i++)
      a[i][i] = n;
    sample_start_timer(&run);
    compute(n, a);
    sample_stop_timer(&run);
  }
  sample_record_doubles(&run, a, n * n);
  sample_report(&run);
  free(a);
  return 0;
}
