#include "cl_error.h"

#include "format.h"
#include "report.h"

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

char *lw_describe_failure(const char *call, cl_int error) {
  const char *name = error_name(error);
  return name ? lw_format("%s failed with %s", call, name)
              : lw_format("%s failed with error %d", call, (int)error);
}

void lw_check(const char *where, const char *call, cl_int error) {
  if (error != CL_SUCCESS)
    lw_die("%s: %s", where, lw_describe_failure(call, error));
}
