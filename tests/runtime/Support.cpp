#include "Support.h"

static const char *const testLines[] = {
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
    "#warning The runtime keeps this off standard error.\n",
    "kernel void scale(global double *a, float factor, char term, long n) {\n",
    "  long i = get_global_id(0);\n",
    "  if (i < n) a[i] = a[i] * factor + term;\n",
    "}\n",
    "kernel void add(global double *out, global const double *a, global const double *b,\n",
    "                long n) {\n",
    "  long i = get_global_id(0);\n",
    "  if (i < n) out[i] = a[i] + b[i];\n",
    "}\n",
    "kernel void number(global double *out, long nx, long ny) {\n",
    "  long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n",
    "  if (x < nx && y < ny) out[(z * ny + y) * nx + x] = (z * ny + y) * nx + x;\n",
    "}\n",
    nullptr};

lw_program testProgram = {testLines, LW_NEEDS_DOUBLE | LW_NEEDS_FLOAT, nullptr};

lw_buffer *declare(lw_region *region, const char *name, const Doubles &array, unsigned use) {
  return lw_region_buffer(region, name, const_cast<double *>(array.data()), 0, array.size(),
                          sizeof(double), use);
}

std::array<lw_buffer *, 3> declareScratch(lw_region *region, lw_index count) {
  std::array<lw_buffer *, 3> buffers{};
  for (lw_buffer *&buffer : buffers)
    buffer = lw_region_buffer(region, "scratch", nullptr, 0, count, sizeof(double), LW_SCRATCH);
  return buffers;
}

lw_target start(lw_region *region) {
  return lw_region_start(region, &testProgram, nullptr);
}

void after(lw_region *region, std::initializer_list<lw_event> events) {
  for (const lw_event event : events)
    lw_after(region, event);
}

void launchAdd(lw_region *region, lw_event *done, lw_buffer *out, lw_buffer *a, lw_buffer *b,
               lw_index count) {
  for (lw_buffer *buffer : {out, a, b})
    lw_arg_buffer(region, buffer);
  lw_arg_index(region, count);
  lw_launch(region, done, "add", count, 1, 1, 4, 1);
}

void launchScale(lw_region *region, lw_event *done, lw_buffer *a, float factor, char term,
                 lw_index count) {
  lw_arg_buffer(region, a);
  lw_arg_value(region, &factor, sizeof factor);
  lw_arg_value(region, &term, sizeof term);
  lw_arg_index(region, count);
  lw_launch(region, done, "scale", count, 1, 1, 4, 1);
}

lw_target offloadAdd(double *out, const double *a, const double *b, lw_index count,
                     unsigned useOfA) {
  lw_region *region = lw_region_begin("add.c:3");
  lw_buffer *outBuffer = lw_region_buffer(region, "out", out, 0, count, sizeof *out, LW_WRITE);
  lw_buffer *aBuffer =
      lw_region_buffer(region, "a", const_cast<double *>(a), 0, count, sizeof *a, LW_READ | useOfA);
  lw_buffer *bBuffer =
      lw_region_buffer(region, "b", const_cast<double *>(b), 0, count, sizeof *b, LW_READ);
  const lw_target target = start(region);
  if (target == LW_ON_HOST)
    return target;
  lw_event aReady = LW_NO_EVENT, bReady = LW_NO_EVENT, added = LW_NO_EVENT, back = LW_NO_EVENT;
  lw_upload(region, &aReady, aBuffer);
  lw_upload(region, &bReady, bBuffer);
  after(region, {aReady, bReady});
  launchAdd(region, &added, outBuffer, aBuffer, bBuffer, count);
  lw_after(region, added);
  lw_download(region, &back, outBuffer, 0, count);
  lw_region_end(region);
  return target;
}

lw_target offloadCount(Doubles &array, int steps) {
  lw_region *region = lw_region_begin("count.c:5");
  lw_buffer *buffer = declare(region, "array", array, LW_READ | LW_WRITE);
  const lw_target target = start(region);
  if (target == LW_ON_HOST)
    return target;
  lw_event last = LW_NO_EVENT;
  lw_upload(region, &last, buffer);
  for (int step = 0; step < steps; ++step) {
    lw_after(region, last);
    launchScale(region, &last, buffer, 1, 1, array.size());
  }
  lw_after(region, last);
  lw_download(region, &last, buffer, 0, array.size());
  lw_region_end(region);
  return target;
}
