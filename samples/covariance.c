// The covariance of the returns of several assets. Only the lower triangle is computed.
#include "sample.h"

void compute(int days, int assets, double returns[days][assets], double mean[assets],
             double covariance[assets][assets]) {
  for (int a = 0; a < assets; a++) {
    double total = 0.0;
    for (int day = 0; day < days; day++)
      total += returns[day][a];
    mean[a] = total / days;
  }

  for (int a = 0; a < assets; a++)
    for (int b = 0; b <= a; b++) {
      double total = 0.0;
      for (int day = 0; day < days; day++)
        total += (returns[day][a] - mean[a]) * (returns[day][b] - mean[b]);
      covariance[a][b] = total / (days - 1);
    }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 800, 8192);
  const int days = 2 * n, assets = n;
  double(*returns)[assets] = sample_allocate(days, sizeof *returns);
  double *mean = sample_allocate(assets, sizeof *mean);
  double(*covariance)[assets] = sample_allocate(assets, sizeof *covariance);
  sample_fill_doubles(returns, days * assets, 1);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_start_timer(&run);
    compute(days, assets, returns, mean, covariance);
    sample_stop_timer(&run);
  }
  sample_record_doubles(&run, covariance, assets * assets);
  sample_report(&run);
  free(returns);
  free(mean);
  free(covariance);
  return 0;
}
