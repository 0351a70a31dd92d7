// Sharpens a made-up picture a few times over, and prints a checksum. Usage: retouch [SIDE]
#include "image.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int side = argc > 1 ? atoi(argv[1]) : 1000;
  if (side < 1 || side > 10000) {
    fprintf(stderr, "the side is from 1 to 10000\n");
    return 2;
  }
  size_t count = (size_t)side * side;
  float *memory = malloc(3 * count * sizeof(float));
  if (!memory)
    return 1;
  Image image = {side, side, memory};
  float *blurred = memory + count, *products = memory + 2 * count;
  unsigned noise = 1;
  for (size_t i = 0; i < count; i++) {
    noise = noise * 1664525 + 1013904223;
    image.pixels[i] = (float)(noise >> 24) / 255;
  }

  for (int pass = 0; pass < 20; pass++) {
    blur(side, side, image.pixels, blurred);
    sharpen(image, blurred, 0.5f);
    printf(".");
  }
  correlate_columns(image, products);

  double checksum = 0;
  for (size_t i = 0; i < count; i++)
    checksum += products[i];
  printf(" checksum %.17g\n", checksum);
  free(memory);
  return 0;
}
