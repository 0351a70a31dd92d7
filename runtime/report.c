#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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
