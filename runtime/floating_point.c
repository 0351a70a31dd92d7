#include "floating_point.h"

#include "caller_state.h"
#include "libraries.h"
#include "loopwright/runtime.h"

bool lw_caller_suits_kernels(unsigned needs) {
  if (!(needs & (LW_NEEDS_DOUBLE | LW_NEEDS_FLOAT)))
    return true;
  const lw_caller_modes modes = lw_get_caller_modes();
  return !modes.rounds_otherwise && !modes.traps &&
         (!modes.flushes_denormals || (needs & LW_IGNORES_FLUSH_MODE)) &&
         !lw_program_reads_exception_flags();
}

bool lw_device_suits_kernels(const lw_device *device, unsigned needs) {
  cl_device_fp_config wanted = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  if (!(needs & LW_ALLOWS_ROUGH_DIVISION))
    wanted |= CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  if (!(needs & LW_ALLOWS_FLUSHED_FLOATS))
    wanted |= CL_FP_DENORM;
  return !(needs & LW_NEEDS_FLOAT) || (device->float_config & wanted) == wanted;
}
