// The cheapest two-leg trip between every pair of cities: a product over the (min, +) semiring.
#include "sample.h"

void compute(int n, const float *fare, float *cheapest) {
  for (int from = 0; from < n; from++)
    for (int to = 0; to < n; to++) {
      float best = fare[from * n + to];
      for (int via = 0; via < n; via++) {
        float trip = fare[from * n + via] + fare[via * n + to];
        best = trip < best ? trip : best;
      }
      cheapest[from * n + to] = best;
    }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 900, 16384);
  float *fare = sample_allocate(n * n, sizeof *fare);
  float *cheapest = sample_allocate(n * n, sizeof *cheapest);
  for (int i = 0; i < n * n; i++)
    fare[i] = (float)fabs(sample_random(1, i));

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_start_timer(&run);
    compute(n, fare, cheapest);
    sample_stop_timer(&run);
  }
  sample_record_floats(&run, cheapest, n * n);
  sample_report(&run);
  free(fare);
  free(cheapest);
  return 0;
}
