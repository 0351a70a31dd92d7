#include "command.h"

#include "cl_error.h"
#include "report.h"

static const struct {
  const char *name, *call;
} kinds[] = {
    [LW_COMMAND_UPLOAD] = {"upload", "clEnqueueWriteBuffer"},
    [LW_COMMAND_KERNEL] = {"kernel", "clEnqueueNDRangeKernel"},
    [LW_COMMAND_DOWNLOAD] = {"download", "clEnqueueReadBuffer"},
    [LW_COMMAND_COPY] = {"copy", "clEnqueueCopyBuffer"},
    [LW_COMMAND_MAP] = {"map", "clEnqueueMapBuffer"},
    [LW_COMMAND_UNMAP] = {"unmap", "clEnqueueUnmapMemObject"},
    [LW_COMMAND_JOIN] = {"join", "clEnqueueMarkerWithWaitList"},
    [LW_COMMAND_BARRIER] = {"barrier", "clEnqueueMarkerWithWaitList"},
    [LW_COMMAND_HOST] = {"host task", "clCreateUserEvent"},
    [LW_COMMAND_USER] = {"user event", "clCreateUserEvent"},
};

const char *lw_command_kind_name(lw_command_kind kind) {
  return kinds[kind].name;
}

_Noreturn void lw_die_of_command(const lw_command *command, const char *what, cl_int error) {
  lw_die("%s: %s '%s' %s: %s", command->where, kinds[command->kind].name, command->subject, what,
         lw_describe_failure(kinds[command->kind].call, error));
}

cl_int lw_poll_command(const char *where, const lw_command *command) {
  cl_int status = CL_QUEUED;
  lw_check(where, "clGetEventInfo",
           clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                          NULL));
  if (status < 0)
    lw_die_of_command(command, "did not complete", status);
  return status;
}
