// ../matmul.c with its loops replaced by CLBlast, on the first OpenCL device. The buffers are made
// once, so the times hold no transfer.
#define CL_TARGET_OPENCL_VERSION 120
#include "../sample.h"

#include <clblast_c.h>

#ifdef SAMPLE_FLOAT
#define GEMM CLBlastSgemm
#else
#define GEMM CLBlastDgemm
#endif

static void check(const char *call, int status) {
  if (status != 0) {
    fprintf(stderr, "%s failed with %d\n", call, status);
    exit(1);
  }
}

static cl_mem copy_to_device(cl_context context, sample_real *values, size_t count) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, &status);
  check("clCreateBuffer", status);
  return buffer;
}

int main(int argc, char **argv) {
  const size_t n = sample_size(argc, argv, 1000, 16384);
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_int status = CL_SUCCESS;
  check("clGetPlatformIDs", clGetPlatformIDs(1, &platform, NULL));
  check("clGetDeviceIDs", clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check("clCreateContext", status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check("clCreateCommandQueue", status);

  sample_real *values = sample_allocate(n * n, sizeof *values);
  cl_mem c = copy_to_device(context, values, n * n);
  sample_fill_reals(values, n * n, 1);
  cl_mem a = copy_to_device(context, values, n * n);
  sample_fill_reals(values, n * n, 2);
  cl_mem b = copy_to_device(context, values, n * n);

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    sample_start_timer(&run);
    check("GEMM", GEMM(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, a,
                       0, n, b, 0, n, 0, c, 0, n, &queue, NULL));
    check("clFinish", clFinish(queue));
    sample_stop_timer(&run);
  }
  check("clEnqueueReadBuffer",
        clEnqueueReadBuffer(queue, c, CL_TRUE, 0, n * n * sizeof *values, values, 0, NULL, NULL));
  sample_record_reals(&run, values, n * n);
  sample_report(&run);
  free(values);
  return 0;
}
