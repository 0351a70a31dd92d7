"""Keeps the C++ objects of OpenCL's drivers off AddressSanitizer's heap.

The drivers are not instrumented, so they gain nothing from it, and it makes Oclgrind three times
slower. What the executable allocates, and all that comes from malloc, is checked as before.
"""

DRIVER_HEAP = r"""#include <stdlib.h>

void *__libc_malloc(size_t size);
void __libc_free(void *block);
int __asan_address_is_poisoned(const volatile void *address);
extern char __executable_start[], etext[];

/* Only the sanitizer's blocks have a red zone in front. */
static void release(void *block) {
  if (block && __asan_address_is_poisoned((char *)block - 1))
    free(block);
  else
    __libc_free(block);
}

static void *acquire(size_t size) {
  char *caller = __builtin_return_address(0);
  return caller >= __executable_start && caller < etext ? malloc(size) : __libc_malloc(size);
}

/* The mangled names of operator new and operator delete: plain, nothrow and sized. */
#define NEW(name) void *name(size_t) __attribute__((alias("acquire")));
#define DELETE(name) void name(void *) __attribute__((alias("release")));
NEW(_Znwm) NEW(_Znam) NEW(_ZnwmRKSt9nothrow_t) NEW(_ZnamRKSt9nothrow_t)
DELETE(_ZdlPv) DELETE(_ZdaPv) DELETE(_ZdlPvRKSt9nothrow_t) DELETE(_ZdaPvRKSt9nothrow_t)
DELETE(_ZdlPvm) DELETE(_ZdaPvm)
"""
