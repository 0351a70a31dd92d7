#include "program.h"

#include "report.h"
#include "vector.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t build_lock = PTHREAD_MUTEX_INITIALIZER;

static void warn_once_if_float_is_inexact(const lw_device *device) {
  static bool warned; // Guarded by build_lock.
  const bool has_denormals = device->float_config & CL_FP_DENORM;
  const bool rounds_correctly = device->float_config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  if (warned || (has_denormals && rounds_correctly))
    return;
  warned = true;
  lw_warn("'%s' lacks %s%s%s; float results may differ from the host's", device->name,
          has_denormals ? "" : "denormals", has_denormals || rounds_correctly ? "" : " and ",
          rounds_correctly ? "" : "correctly rounded division and square root");
}

static const char *build_options(const lw_device *device) {
  // Without -w, PoCL prints a count of warnings to the program's standard error.
  return device->float_config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
             ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
             : "-cl-std=CL1.2 -w";
}

static char *describe_build_failure(const lw_device *device, cl_program program, cl_int error) {
  size_t size = 0;
  clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = lw_allocate(size + 1, 1);
  clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  for (size = strlen(log); size > 0 && isspace((unsigned char)log[size - 1]);)
    log[--size] = '\0';

  char *failure = lw_describe_failure("clBuildProgram", error);
  char *text = lw_format("%s on '%s'%s%s", failure, device->name, *log ? ":\n" : "", log);
  free(failure);
  free(log);
  return text;
}

static cl_int inspect_kernel(const lw_device *device, lw_compiled_kernel *kernel) {
  size_t size = 0;
  cl_int error = clGetKernelInfo(kernel->handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
  kernel->name = lw_allocate(size + 1, 1);
  if (error == CL_SUCCESS)
    error = clGetKernelInfo(kernel->handle, CL_KERNEL_FUNCTION_NAME, size, kernel->name, NULL);
  if (error == CL_SUCCESS)
    error = clGetKernelInfo(kernel->handle, CL_KERNEL_NUM_ARGS, sizeof kernel->argument_count,
                            &kernel->argument_count, NULL);
  if (error == CL_SUCCESS)
    error = clGetKernelWorkGroupInfo(kernel->handle, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                     sizeof kernel->max_group_size, &kernel->max_group_size, NULL);
  return error;
}

static int compare_name_with_kernel(const void *name, const void *kernel) {
  return strcmp(name, ((const lw_compiled_kernel *)kernel)->name);
}

static int compare_kernels(const void *a, const void *b) {
  return compare_name_with_kernel(((const lw_compiled_kernel *)a)->name, b);
}

// Returns what went wrong, or null.
static char *create_kernels(const lw_device *device, lw_built_program *built) {
  cl_uint count = 0;
  cl_int error = clCreateKernelsInProgram(built->handle, 0, NULL, &count);
  cl_kernel *handles = lw_allocate(count, sizeof(cl_kernel));
  if (error == CL_SUCCESS && count > 0)
    error = clCreateKernelsInProgram(built->handle, count, handles, NULL);
  built->kernels = lw_allocate(count, sizeof *built->kernels);
  for (cl_uint k = 0; k < count; ++k)
    built->kernels[k].handle = handles[k];
  free(handles);
  if (error != CL_SUCCESS)
    return lw_describe_failure("clCreateKernelsInProgram", error);

  for (cl_uint k = 0; k < count; ++k) {
    error = inspect_kernel(device, &built->kernels[k]);
    if (error != CL_SUCCESS)
      return lw_describe_failure("a query of a kernel", error);
  }
  qsort(built->kernels, count, sizeof *built->kernels, compare_kernels);
  built->kernel_count = count;
  return NULL;
}

// Returns what went wrong, or null.
static char *build(const lw_device *device, const lw_program *program, lw_built_program *built) {
  if ((program->lw_needs & LW_NEEDS_DOUBLE) && !device->has_double)
    return lw_format("'%s' lacks double precision", device->name);

  cl_uint line_count = 0;
  while (program->lw_lines[line_count])
    ++line_count;
  cl_int error = CL_SUCCESS;
  built->handle = clCreateProgramWithSource(device->context, line_count,
                                            (const char **)program->lw_lines, NULL, &error);
  if (error != CL_SUCCESS)
    return lw_describe_failure("clCreateProgramWithSource", error);
  error = clBuildProgram(built->handle, 1, &device->id, build_options(device), NULL, NULL);
  if (error != CL_SUCCESS)
    return describe_build_failure(device, built->handle, error);
  return create_kernels(device, built);
}

const lw_built_program *lw_build_program(const lw_device *device, lw_program *program) {
  // The public header is C89, so the field cannot be _Atomic.
  lw_built_program *built = __atomic_load_n(&program->lw_built, __ATOMIC_ACQUIRE);
  if (built)
    return built;

  pthread_mutex_lock(&build_lock);
  built = program->lw_built;
  if (!built) {
    built = lw_allocate(1, sizeof *built);
    built->problem = build(device, program, built);
    if (!built->problem && (program->lw_needs & LW_NEEDS_FLOAT))
      warn_once_if_float_is_inexact(device);
    __atomic_store_n(&program->lw_built, built, __ATOMIC_RELEASE);
  }
  pthread_mutex_unlock(&build_lock);
  return built;
}

const lw_compiled_kernel *lw_find_kernel(const lw_built_program *program, const char *name) {
  return bsearch(name, program->kernels, program->kernel_count, sizeof *program->kernels,
                 compare_name_with_kernel);
}
