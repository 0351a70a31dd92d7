// The gravitational pull on each of n bodies, summed over all pairs.
#include "sample.h"

#define MAX_BODIES 32768
// Keeps close encounters finite, and makes a body's pull on itself zero.
#define SOFTENING 1e-3

static double mass[MAX_BODIES];
static double position[MAX_BODIES][3];
static double acceleration[MAX_BODIES][3];

void compute(int n) {
  for (int i = 0; i < n; i++) {
    double ax = 0.0, ay = 0.0, az = 0.0;
    for (int j = 0; j < n; j++) {
      double dx = position[j][0] - position[i][0];
      double dy = position[j][1] - position[i][1];
      double dz = position[j][2] - position[i][2];
      double squared = dx * dx + dy * dy + dz * dz + SOFTENING;
      double pull = mass[j] / (squared * sqrt(squared));
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    acceleration[i][0] = ax;
    acceleration[i][1] = ay;
    acceleration[i][2] = az;
  }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 10000, MAX_BODIES);
  sample_fill_doubles(position, 3 * n, 1);
  for (int i = 0; i < n; i++)
    mass[i] = 2.0 + sample_random(2, i);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_start_timer(&run);
    compute(n);
    sample_stop_timer(&run);
  }
  sample_record_doubles(&run, acceleration, 3 * n);
  sample_report(&run);
  return 0;
}
