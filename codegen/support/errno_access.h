#ifndef LW_ERRNO
/* Declared here, since a system header could clash with the file's own names. */
#ifdef __linux__
extern int *lw_errno(void) __asm__("__errno_location") __attribute__((__const__));
#define LW_ERRNO (*lw_errno())
#else
#include <errno.h>
#define LW_ERRNO errno
#endif
#endif
