// Attention scores, (x wq)(x wk)^T: two independent matrix products that feed a third.
#include "sample.h"

void compute(int n, double x[n][n], double wq[n][n], double wk[n][n], double query[n][n],
             double key[n][n], double score[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int k = 0; k < n; k++)
        sum += x[i][k] * wq[k][j];
      query[i][j] = sum;
    }

  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int k = 0; k < n; k++)
        sum += x[i][k] * wk[k][j];
      key[i][j] = sum;
    }

  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int k = 0; k < n; k++)
        sum += query[i][k] * key[j][k];
      score[i][j] = sum / sqrt(n);
    }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 700, 8192);
  double(*x)[n] = sample_allocate(n, sizeof *x);
  double(*wq)[n] = sample_allocate(n, sizeof *wq);
  double(*wk)[n] = sample_allocate(n, sizeof *wk);
  double(*query)[n] = sample_allocate(n, sizeof *query);
  double(*key)[n] = sample_allocate(n, sizeof *key);
  double(*score)[n] = sample_allocate(n, sizeof *score);
  sample_fill_doubles(x, n * n, 1);
  sample_fill_doubles(wq, n * n, 2);
  sample_fill_doubles(wk, n * n, 3);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_start_timer(&run);
    compute(n, x, wq, wk, query, key, score);
    sample_stop_timer(&run);
  }
  sample_record_doubles(&run, score, n * n);
  sample_report(&run);
  free(x);
  free(wq);
  free(wk);
  free(query);
  free(key);
  free(score);
  return 0;
}
