// A wide blur of an n x n image with a border: rounds of a pass along the rows and one down the
// columns.
#include "sample.h"

#define MAX_SIDE 4000
#define ROUNDS 5
#define RADIUS 15
#define TAPS (2 * RADIUS + 1)
#define MAX_PADDED (MAX_SIDE + TAPS - 1)

static float tap[TAPS];
static float image[MAX_PADDED][MAX_PADDED];
static float across[MAX_PADDED][MAX_SIDE];

void compute(int n) {
  for (int r = 0; r < ROUNDS; r++) {
    for (int y = 0; y < n + TAPS - 1; y++)
      for (int x = 0; x < n; x++) {
        float sum = 0.0f;
        for (int k = 0; k < TAPS; k++)
          sum += tap[k] * image[y][x + k];
        across[y][x] = sum;
      }

    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) {
        float sum = 0.0f;
        for (int k = 0; k < TAPS; k++)
          sum += tap[k] * across[y + k][x];
        image[y + RADIUS][x + RADIUS] = sum;
      }
  }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, MAX_SIDE, MAX_SIDE);
  // Binomial weights, which approximate a Gaussian and add up to one.
  double weight = ldexp(1.0, 1 - TAPS);
  for (int k = 0; k < TAPS; k++) {
    tap[k] = (float)weight;
    weight = weight * (TAPS - 1 - k) / (k + 1);
  }

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    for (int y = 0; y < n + TAPS - 1; y++)
      sample_fill_floats(image[y], n + TAPS - 1, y + 1);
    sample_start_timer(&run);
    compute(n);
    sample_stop_timer(&run);
  }
  for (int y = 0; y < n; y++)
    sample_record_floats(&run, &image[y + RADIUS][RADIUS], n);
  sample_report(&run);
  return 0;
}
