// Messages, all of which go to standard error.
#ifndef LOOPWRIGHT_RUNTIME_REPORT_H
#define LOOPWRIGHT_RUNTIME_REPORT_H

#define LW_PRINTF_LIKE __attribute__((format(printf, 1, 2)))

LW_PRINTF_LIKE void lw_warn(const char *format, ...);

// Prints an error and ends the process with status 1.
LW_PRINTF_LIKE _Noreturn void lw_die(const char *format, ...);

#endif
