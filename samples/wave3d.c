// Sound in a cube of uneven material: leapfrog steps of the 3-D wave equation.
#include "sample.h"

void compute(int steps, int n, float stiffness[n][n][n], float pressure[n][n][n],
             float change[n][n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int z = 1; z < n - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < n - 1; x++) {
          float neighbours = pressure[z - 1][y][x] + pressure[z + 1][y][x] + pressure[z][y - 1][x] +
                             pressure[z][y + 1][x] + pressure[z][y][x - 1] + pressure[z][y][x + 1];
          change[z][y][x] += stiffness[z][y][x] * (neighbours - 6.0f * pressure[z][y][x]);
        }
    for (int z = 1; z < n - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < n - 1; x++)
          pressure[z][y][x] += change[z][y][x];
  }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 200, 1024);
  const int steps = n / 4 + 1, cells = n * n * n;
  float(*stiffness)[n][n] = sample_allocate(n, sizeof *stiffness);
  float(*pressure)[n][n] = sample_allocate(n, sizeof *pressure);
  float(*change)[n][n] = sample_allocate(n, sizeof *change);
  // The scheme is stable while the stiffness stays below 1/3.
  for (int i = 0; i < cells; i++)
    stiffness[i / (n * n)][i / n % n][i % n] = (float)((3.0 + sample_random(1, i)) / 16.0);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_fill_floats(pressure, cells, 2);
    memset(change, 0, n * sizeof *change);
    sample_start_timer(&run);
    compute(steps, n, stiffness, pressure, change);
    sample_stop_timer(&run);
  }
  sample_record_floats(&run, pressure, cells);
  sample_report(&run);
  free(stiffness);
  free(pressure);
  free(change);
  return 0;
}
