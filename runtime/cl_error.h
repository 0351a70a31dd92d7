// Messages for OpenCL calls that fail.
#ifndef LOOPWRIGHT_RUNTIME_CL_ERROR_H
#define LOOPWRIGHT_RUNTIME_CL_ERROR_H

#include <CL/cl.h>

// Returns "CALL failed with CL_ERROR_NAME", which the caller frees.
char *lw_describe_failure(const char *call, cl_int error);

// Dies, naming the region and the call, unless `error` is CL_SUCCESS.
void lw_check(const char *where, const char *call, cl_int error);

#endif
