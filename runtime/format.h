// Formatting into a new string.
#ifndef LOOPWRIGHT_RUNTIME_FORMAT_H
#define LOOPWRIGHT_RUNTIME_FORMAT_H

// As printf, into a string that the caller frees.
__attribute__((format(printf, 1, 2))) char *lw_format(const char *format, ...);

#endif
