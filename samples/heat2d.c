// Heat spreading through a square plate whose edge is held fixed: explicit five-point steps.
#include "sample.h"

void compute(int steps, int n, double rate, double *heat, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        next[i * n + j] = heat[i * n + j] + rate * (heat[(i - 1) * n + j] + heat[(i + 1) * n + j] +
                                                    heat[i * n + j - 1] + heat[i * n + j + 1] -
                                                    4.0 * heat[i * n + j]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        heat[i * n + j] = next[i * n + j];
  }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 1500, 16384);
  const int steps = n / 8 + 1;
  double *heat = sample_allocate(n * n, sizeof *heat);
  double *next = sample_allocate(n * n, sizeof *next);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_fill_doubles(heat, n * n, 1);
    sample_start_timer(&run);
    compute(steps, n, 0.2, heat, next);
    sample_stop_timer(&run);
  }
  sample_record_doubles(&run, heat, n * n);
  sample_report(&run);
  free(heat);
  free(next);
  return 0;
}
