// The kernels that the runtime's tests run, and shorthands for running them.
#ifndef LOOPWRIGHT_TESTS_RUNTIME_SUPPORT_H
#define LOOPWRIGHT_TESTS_RUNTIME_SUPPORT_H

#include <loopwright/runtime.h>

#include <array>
#include <initializer_list>
#include <vector>

using Doubles = std::vector<double>;

/// One program serves all tests, since a cold build takes about a second. Its kernels are
///   add(out, a, b, n):         out[i] = a[i] + b[i]
///   scale(a, factor, term, n): a[i] = a[i] * factor + term, with a float factor and a char term
///   number(out, nx, ny):       each element of a three-dimensional array becomes its offset
extern lw_program testProgram;

/// Declares all of `array`.
lw_buffer *declare(lw_region *region, const char *name, const Doubles &array, unsigned use);

/// Declares three scratch buffers of `count` elements.
std::array<lw_buffer *, 3> declareScratch(lw_region *region, lw_index count);

/// Starts the region with testProgram.
lw_target start(lw_region *region);

void after(lw_region *region, std::initializer_list<lw_event> events);

void launchAdd(lw_region *region, lw_event *done, lw_buffer *out, lw_buffer *a, lw_buffer *b,
               lw_index count);
void launchScale(lw_region *region, lw_event *done, lw_buffer *a, float factor, char term,
                 lw_index count);

/// Runs a whole region that adds `count` elements. `useOfA` is added to the use of `a`.
lw_target offloadAdd(double *out, const double *a, const double *b, lw_index count,
                     unsigned useOfA = 0);

/// Runs a whole region that adds one to each element in each of `steps` chained launches.
lw_target offloadCount(Doubles &array, int steps);

#endif
