// Whether kernels would compute what the caller's own loops do. A device rounds to nearest, keeps
// denormals if it can, never traps and raises no flags. `needs` is a program's `lw_needs`.
#ifndef LOOPWRIGHT_RUNTIME_FLOATING_POINT_H
#define LOOPWRIGHT_RUNTIME_FLOATING_POINT_H

#include "device.h"

// Tests the caller's modes, and whether the program reads exception flags. Needs no device.
bool lw_caller_suits_kernels(unsigned needs);

bool lw_device_suits_kernels(const lw_device *device, unsigned needs);

#endif
