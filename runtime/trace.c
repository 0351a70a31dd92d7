#include "trace.h"

#include "report.h"
#include "settings.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// An edge from a command further back than this is listed, but gets no arrow.
enum { REMEMBERED_SLICES = 1 << 14 };

typedef struct lw_slice {
  cl_ulong start, end; // Nanoseconds on the device's clock.
  size_t lane;
} lw_slice;

static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *file;
static pid_t writing_process;
static uint64_t regions_written, edges_written;
// When the last slice of each lane ends. Viewers cannot show overlapping slices in one lane.
static LW_VECTOR(cl_ulong) lane_ends;

// A forked child leaves the file to its parent. After a crash the closing bracket is missing, which
// viewers accept.
static void close_file(void) {
  if (getpid() != writing_process)
    return;
  pthread_mutex_lock(&file_lock);
  fputs("\n]\n", file);
  const bool had_error = ferror(file);
  if (fclose(file) != 0 || had_error)
    lw_warn("could not write all of the trace '%s'", lw_get_settings()->trace_path);
  file = NULL;
  pthread_mutex_unlock(&file_lock);
}

static void open_file(void) {
  const char *path = lw_get_settings()->trace_path;
  if (!path)
    return;
  file = fopen(path, "we");
  if (!file)
    lw_die("LOOPWRIGHT_TRACE is '%s', which cannot be written: %s", path, strerror(errno));
  writing_process = getpid();
  fputs("[\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"args\":{\"name\":\"loopwright\"}}",
        file);
  fflush(file);
  atexit(close_file);
}

void lw_open_trace(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_file);
}

// Returns zero where the driver has no time, as some do for markers.
static cl_ulong profiled_time(cl_event event, cl_profiling_info which) {
  cl_ulong time = 0;
  return clGetEventProfilingInfo(event, which, sizeof time, &time, NULL) == CL_SUCCESS ? time : 0;
}

static void write_string(const char *text) {
  fputc('"', file);
  for (const unsigned char *c = (const unsigned char *)text; *c; ++c) {
    if (*c < ' ' || *c == '"' || *c == '\\')
      fprintf(file, "\\u%04x", (unsigned)*c);
    else
      fputc(*c, file);
  }
  fputc('"', file);
}

// Integer arithmetic keeps the locale's decimal separator out of the file.
static void write_microseconds(const char *key, uint64_t nanoseconds) {
  fprintf(file, ",\"%s\":%" PRIu64 ".%03u", key, nanoseconds / 1000,
          (unsigned)(nanoseconds % 1000));
}

static void write_position(const lw_slice *slice) {
  fprintf(file, ",\"pid\":1,\"tid\":%zu", slice->lane + 1);
  write_microseconds("ts", slice->start);
}

static void assign_lane(lw_slice *slice) {
  slice->lane = 0;
  while (slice->lane < lane_ends.count && lane_ends.items[slice->lane] > slice->start)
    ++slice->lane;
  if (slice->lane == lane_ends.count)
    LW_APPEND(lane_ends, 0);
  lane_ends.items[slice->lane] = slice->end;
}

static void write_slice(const lw_trace *trace, const char *region, const lw_command *command,
                        const lw_slice *slice) {
  fprintf(file, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":", lw_command_kind_name(command->kind));
  write_string(command->subject);
  write_position(slice);
  write_microseconds("dur", slice->end - slice->start);
  fputs(",\"args\":{\"at\":", file);
  write_string(command->where);
  if (command->bytes)
    fprintf(file, ",\"bytes\":%zu", command->bytes);
  fputs(",\"region\":", file);
  write_string(region);
  fprintf(file, ",\"run\":%" PRIu64 ",\"command\":%" PRIu64 ",\"after\":[", trace->run,
          command->number);
  for (size_t k = 0; k < command->after.count; ++k)
    fprintf(file, "%s%" PRIu64, k ? "," : "", command->after.items[k]);
  fputs("]}}", file);
}

static void write_edge_end(const char *phase, const lw_slice *slice) {
  fprintf(file,
          ",\n{\"ph\":\"%s\",\"bp\":\"e\",\"cat\":\"edge\",\"name\":\"after\",\"id\":%" PRIu64,
          phase, edges_written);
  write_position(slice);
  fputc('}', file);
}

// Null if `earlier` lies too far before `current`.
static const lw_slice *remembered(const lw_trace *trace, lw_command_number earlier,
                                  lw_command_number current) {
  return earlier > 0 && current - earlier < REMEMBERED_SLICES
             ? &trace->recent.items[(earlier - 1) % REMEMBERED_SLICES]
             : NULL;
}

// A command with no device time, such as a host task, starts when its latest input ends, or else
// when the previous command does.
static lw_slice slice_of(const lw_trace *trace, const lw_command *command) {
  lw_slice slice = {0};
  if (command->kind < LW_COMMAND_HOST)
    slice = (lw_slice){profiled_time(command->event, CL_PROFILING_COMMAND_START),
                       profiled_time(command->event, CL_PROFILING_COMMAND_END)};
  const lw_command_number before =
      command->after.count ? command->after.items[command->after.count - 1] : command->number - 1;
  const lw_slice *earlier = remembered(trace, before, command->number);
  if (slice.start == 0 && earlier)
    slice.start = earlier->end;
  if (slice.end < slice.start || command->host_nanoseconds)
    slice.end = slice.start + (command->host_nanoseconds ? *command->host_nanoseconds : 0);
  return slice;
}

void lw_trace_command(lw_trace *trace, const char *region, const lw_command *command) {
  if (!lw_get_settings()->trace_path)
    return;
  lw_slice slice = slice_of(trace, command);
  pthread_mutex_lock(&file_lock);
  if (trace->run == 0)
    trace->run = ++regions_written;
  assign_lane(&slice);
  if (file)
    write_slice(trace, region, command, &slice);
  for (size_t k = 0; file && k < command->after.count; ++k) {
    const lw_slice *earlier = remembered(trace, command->after.items[k], command->number);
    if (!earlier)
      continue;
    ++edges_written;
    write_edge_end("s", earlier);
    write_edge_end("f", &slice);
  }
  pthread_mutex_unlock(&file_lock);
  if (trace->recent.count < REMEMBERED_SLICES)
    LW_APPEND(trace->recent, slice);
  else
    trace->recent.items[(command->number - 1) % REMEMBERED_SLICES] = slice;
}

void lw_end_trace(lw_trace *trace) {
  if (trace->run == 0)
    return;
  pthread_mutex_lock(&file_lock);
  if (file)
    fflush(file);
  pthread_mutex_unlock(&file_lock);
  free(trace->recent.items);
}
