#include "image.h"

void sharpen(Image image, const float *blurred, float amount) {
  for (int i = 0; i < image.width * image.height; i++)
    image.pixels[i] = tone_curve(image.pixels[i] + amount * (image.pixels[i] - blurred[i]));
}

void correlate_columns(Image image, float *products) {
  int width = image.width, height = image.height;
  const float *pixels = image.pixels;
  for (int a = 0; a < width; a++)
    for (int b = 0; b < width; b++) {
      float sum = 0;
      for (int y = 0; y < height; y++)
        sum += pixels[y * width + a] * pixels[y * width + b];
      products[a * width + b] = sum;
    }
}
