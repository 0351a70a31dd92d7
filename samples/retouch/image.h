#ifndef IMAGE_H
#define IMAGE_H

typedef struct {
  int width, height;
  float *pixels;
} Image;

static inline int clamp(int value, int end) {
  return value < 0 ? 0 : value >= end ? end - 1 : value;
}

// The mean of the 7 by 7 pixels around each. Edges repeat.
static inline void blur(int width, int height, const float *in, float *out) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      float sum = 0;
      for (int dy = -3; dy <= 3; dy++)
        for (int dx = -3; dx <= 3; dx++)
          sum += in[clamp(y + dy, height) * width + clamp(x + dx, width)];
      out[y * width + x] = sum / 49;
    }
}

void sharpen(Image image, const float *blurred, float amount);
// The product of each two columns, from which streaks of the sensor can be told.
void correlate_columns(Image image, float *products);

// Eases a brightness of any size into 0 to 1.
float tone_curve(float brightness);

#endif
