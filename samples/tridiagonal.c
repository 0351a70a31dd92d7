// Implicit heat steps in many separate rods. Each step solves one tridiagonal system per rod by the
// Thomas algorithm, a recurrence along the rod and another one back.
#include "sample.h"

void compute(int steps, int rods, int length, const double *rate, double *upper, double *heat) {
  for (int t = 0; t < steps; t++)
    for (int r = 0; r < rods; r++) {
      // The rod's ends keep their temperature.
      upper[r * length] = 0.0;
      for (int i = 1; i < length - 1; i++) {
        double coupling = rate[r * length + i];
        double scale = 1.0 / (1.0 + coupling * (2.0 + upper[r * length + i - 1]));
        upper[r * length + i] = -coupling * scale;
        heat[r * length + i] = (heat[r * length + i] + coupling * heat[r * length + i - 1]) * scale;
      }
      for (int i = length - 2; i >= 1; i--)
        heat[r * length + i] -= upper[r * length + i] * heat[r * length + i + 1];
    }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 1500, 16384);
  const int steps = 20, rods = n, length = n, cells = rods * length;
  double *rate = sample_allocate(cells, sizeof *rate);
  double *upper = sample_allocate(cells, sizeof *upper);
  double *heat = sample_allocate(cells, sizeof *heat);
  for (int i = 0; i < cells; i++)
    rate[i] = 2.0 + sample_random(1, i);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_fill_doubles(heat, cells, 2);
    sample_start_timer(&run);
    compute(steps, rods, length, rate, upper, heat);
    sample_stop_timer(&run);
  }
  sample_record_doubles(&run, heat, cells);
  sample_report(&run);
  free(rate);
  free(upper);
  free(heat);
  return 0;
}
