// The flags through which kernels set the caller's errno.
#ifndef LOOPWRIGHT_RUNTIME_MATH_ERRORS_H
#define LOOPWRIGHT_RUNTIME_MATH_ERRORS_H

#include "loopwright/runtime.h"

// Fetches the region's flags and sets errno for any that is raised. No command may be pending.
void lw_report_math_errors(lw_region *region);

#endif
