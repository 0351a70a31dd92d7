#include "report.h"

#include "vector.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char *error_name(cl_int error) {
#define NAME(code)                                                                                 \
  case code:                                                                                       \
    return #code
  switch (error) {
    NAME(CL_DEVICE_NOT_AVAILABLE);
    NAME(CL_COMPILER_NOT_AVAILABLE);
    NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAME(CL_OUT_OF_RESOURCES);
    NAME(CL_OUT_OF_HOST_MEMORY);
    NAME(CL_BUILD_PROGRAM_FAILURE);
    NAME(CL_MAP_FAILURE);
    NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    NAME(CL_INVALID_VALUE);
    NAME(CL_INVALID_QUEUE_PROPERTIES);
    NAME(CL_INVALID_COMMAND_QUEUE);
    NAME(CL_INVALID_MEM_OBJECT);
    NAME(CL_INVALID_BUILD_OPTIONS);
    NAME(CL_INVALID_ARG_VALUE);
    NAME(CL_INVALID_ARG_SIZE);
    NAME(CL_INVALID_KERNEL_ARGS);
    NAME(CL_INVALID_WORK_GROUP_SIZE);
    NAME(CL_INVALID_WORK_ITEM_SIZE);
    NAME(CL_INVALID_EVENT_WAIT_LIST);
    NAME(CL_INVALID_OPERATION);
    NAME(CL_INVALID_BUFFER_SIZE);
    NAME(CL_INVALID_GLOBAL_WORK_SIZE);
  default:
    return NULL;
  }
#undef NAME
}

char *lw_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);

  const size_t size = length > 0 ? (size_t)length + 1 : 1;
  char *text = lw_allocate(size, 1);
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

char *lw_describe_failure(const char *call, cl_int error) {
  const char *name = error_name(error);
  return name ? lw_format("%s failed with %s", call, name)
              : lw_format("%s failed with error %d", call, (int)error);
}

__attribute__((format(printf, 2, 0))) static void print(const char *severity, const char *format,
                                                        va_list arguments) {
  flockfile(stderr);
  fprintf(stderr, "loopwright: %s: ", severity);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  fflush(stderr);
  funlockfile(stderr);
}

void lw_warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print("warning", format, arguments);
  va_end(arguments);
}

void lw_die(const char *format, ...) {
  fflush(stdout);
  va_list arguments;
  va_start(arguments, format);
  print("error", format, arguments);
  va_end(arguments);
  // Exit handlers would tear the driver down under commands that are still running.
  _Exit(EXIT_FAILURE);
}

void lw_check(const char *where, const char *call, cl_int error) {
  if (error != CL_SUCCESS)
    lw_die("%s: %s", where, lw_describe_failure(call, error));
}
