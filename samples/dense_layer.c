// A fully connected neural-network layer with bias and ReLU, applied to a batch of inputs.
#include "sample.h"

void compute(int batch, int inputs, int outputs, float x[batch][inputs],
             float weight[outputs][inputs], float bias[outputs], float y[batch][outputs]) {
  for (int row = 0; row < batch; row++)
    for (int out = 0; out < outputs; out++) {
      float sum = bias[out];
      for (int in = 0; in < inputs; in++)
        sum += x[row][in] * weight[out][in];
      y[row][out] = sum > 0.0f ? sum : 0.0f;
    }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 768, 8192);
  const int batch = n, inputs = 2 * n, outputs = n;
  float(*x)[inputs] = sample_allocate(batch, sizeof *x);
  float(*weight)[inputs] = sample_allocate(outputs, sizeof *weight);
  float *bias = sample_allocate(outputs, sizeof *bias);
  float(*y)[outputs] = sample_allocate(batch, sizeof *y);
  sample_fill_floats(x, batch * inputs, 1);
  sample_fill_floats(weight, outputs * inputs, 2);
  sample_fill_floats(bias, outputs, 3);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_start_timer(&run);
    compute(batch, inputs, outputs, x, weight, bias, y);
    sample_stop_timer(&run);
  }
  sample_record_floats(&run, y, batch * outputs);
  sample_report(&run);
  free(x);
  free(weight);
  free(bias);
  free(y);
  return 0;
}
