// A 3 x 3 convolution layer over a padded multi-channel image, giving n x n pixels per filter.
#include "sample.h"

#define CHANNELS 32
#define FILTERS 32
#define WINDOW 3

void compute(int n, float image[CHANNELS][n + WINDOW - 1][n + WINDOW - 1],
             float weight[FILTERS][CHANNELS][WINDOW][WINDOW], float feature[FILTERS][n][n]) {
  for (int f = 0; f < FILTERS; f++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) {
        float sum = 0.0f;
        for (int c = 0; c < CHANNELS; c++)
          for (int dy = 0; dy < WINDOW; dy++)
            for (int dx = 0; dx < WINDOW; dx++)
              sum += weight[f][c][dy][dx] * image[c][y + dy][x + dx];
        feature[f][y][x] = sum;
      }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 300, 4096);
  const int padded = n + WINDOW - 1;
  static float weight[FILTERS][CHANNELS][WINDOW][WINDOW];
  float(*image)[padded][padded] = sample_allocate(CHANNELS, sizeof *image);
  float(*feature)[n][n] = sample_allocate(FILTERS, sizeof *feature);
  sample_fill_floats(image, CHANNELS * padded * padded, 1);
  sample_fill_floats(weight, FILTERS * CHANNELS * WINDOW * WINDOW, 2);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_start_timer(&run);
    compute(n, image, weight, feature);
    sample_stop_timer(&run);
  }
  sample_record_floats(&run, feature, FILTERS * n * n);
  sample_report(&run);
  free(image);
  free(feature);
  return 0;
}
