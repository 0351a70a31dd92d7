#include "format.h"

#include "vector.h"

#include <stdarg.h>
#include <stdio.h>

char *lw_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);

  const size_t size = length > 0 ? (size_t)length + 1 : 1;
  char *text = lw_allocate(size, 1);
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}
