// Messages, all of which go to standard error.
#ifndef LOOPWRIGHT_RUNTIME_REPORT_H
#define LOOPWRIGHT_RUNTIME_REPORT_H

#include <CL/cl.h>

#define LW_PRINTF_LIKE __attribute__((format(printf, 1, 2)))

// Returns a string that the caller frees.
LW_PRINTF_LIKE char *lw_format(const char *format, ...);

// Returns "CALL failed with CL_ERROR_NAME", which the caller frees.
char *lw_describe_failure(const char *call, cl_int error);

LW_PRINTF_LIKE void lw_warn(const char *format, ...);

// Prints an error and ends the process with status 1.
LW_PRINTF_LIKE _Noreturn void lw_die(const char *format, ...);

// Dies, naming the region and the call, unless `error` is CL_SUCCESS.
void lw_check(const char *where, const char *call, cl_int error);

#endif
