#include "trace.h"

#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct lw_traced_command {
  lw_command_kind kind;
  const char *subject;
  lw_command_set after;
  cl_ulong start, end; // Nanoseconds on the device's clock.
  size_t lane;
} lw_traced_command;

static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *file;
static pid_t writing_process;
static uint64_t regions_written, edges_written;
// Viewers cannot show overlapping slices in one lane, so this holds when each lane falls free.
static LW_VECTOR(cl_ulong) lane_ends;

// Viewers also accept a file without the closing bracket, as a crash leaves it.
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

void lw_trace_command(lw_trace *trace, const lw_command *command) {
  if (!lw_get_settings()->trace_path)
    return;
  lw_traced_command traced = {.kind = command->kind,
                              .subject = command->subject,
                              .start = profiled_time(command->event, CL_PROFILING_COMMAND_START),
                              .end = profiled_time(command->event, CL_PROFILING_COMMAND_END)};
  for (size_t k = 0; k < command->after.count; ++k)
    LW_APPEND(traced.after, command->after.items[k]);
  // Commands finish in any order; the gaps are filled by the time the region ends.
  if (command->number > trace->count) {
    LW_RESERVE(*trace, command->number - trace->count);
    trace->count = command->number;
  }
  trace->items[command->number - 1] = traced;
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

static void write_position(const lw_traced_command *command) {
  fprintf(file, ",\"pid\":1,\"tid\":%zu", command->lane + 1);
  write_microseconds("ts", command->start);
}

static void assign_lane(lw_traced_command *command) {
  command->lane = 0;
  while (command->lane < lane_ends.count && lane_ends.items[command->lane] > command->start)
    ++command->lane;
  if (command->lane == lane_ends.count)
    LW_APPEND(lane_ends, 0);
  lane_ends.items[command->lane] = command->end;
}

static void write_slice(const lw_traced_command *command, lw_command_number number,
                        const char *where) {
  fprintf(file, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":", lw_command_kind_name(command->kind));
  write_string(command->subject);
  write_position(command);
  write_microseconds("dur", command->end - command->start);
  fputs(",\"args\":{\"region\":", file);
  write_string(where);
  fprintf(file, ",\"run\":%" PRIu64 ",\"command\":%" PRIu64 ",\"after\":[", regions_written,
          number);
  for (size_t k = 0; k < command->after.count; ++k)
    fprintf(file, "%s%" PRIu64, k ? "," : "", command->after.items[k]);
  fputs("]}}", file);
}

static void write_edge_end(const char *phase, const lw_traced_command *command) {
  fprintf(file,
          ",\n{\"ph\":\"%s\",\"bp\":\"e\",\"cat\":\"edge\",\"name\":\"after\",\"id\":%" PRIu64,
          phase, edges_written);
  write_position(command);
  fputc('}', file);
}

static void write_region(lw_trace *trace, const char *where) {
  ++regions_written;
  for (size_t k = 0; k < trace->count; ++k) {
    lw_traced_command *command = &trace->items[k];
    if (command->start == 0 && k > 0)
      command->start = trace->items[k - 1].end;
    if (command->end < command->start)
      command->end = command->start;
    assign_lane(command);
    write_slice(command, k + 1, where);
    for (size_t edge = 0; edge < command->after.count; ++edge) {
      ++edges_written;
      write_edge_end("s", &trace->items[command->after.items[edge] - 1]);
      write_edge_end("f", command);
    }
  }
  fflush(file);
}

void lw_write_trace(lw_trace *trace, const char *where) {
  if (trace->count == 0)
    return;
  pthread_mutex_lock(&file_lock);
  if (file)
    write_region(trace, where);
  pthread_mutex_unlock(&file_lock);
  for (size_t k = 0; k < trace->count; ++k)
    free(trace->items[k].after.items);
  free(trace->items);
}
