#include "loopwright/runtime.h"

lw_index lw_min(lw_index a, lw_index b) {
  return a < b ? a : b;
}

lw_index lw_max(lw_index a, lw_index b) {
  return a > b ? a : b;
}

lw_index lw_floor_div(lw_index a, lw_index b) {
  return a / b - (a % b < 0);
}
