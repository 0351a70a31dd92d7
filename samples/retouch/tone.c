#include "image.h"

float tone_curve(float brightness) {
  float square = brightness * brightness;
  return square / (square + 0.25f);
}
