// What the samples share: a size argument, repeatable data, a timer and a summary of the results.
//
// Every sample prints "digest HEX" and "checksum NUMBER" on standard output, and "first SECONDS s"
// and "warm SECONDS s" on standard error.
#ifndef LOOPWRIGHT_SAMPLE_H
#define LOOPWRIGHT_SAMPLE_H

#include <inttypes.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// The first call pays for start-up and kernel compilation; the others are warm.
#ifndef SAMPLE_CALLS
#define SAMPLE_CALLS 4
#endif

// Starts as {0}.
struct sample_run {
  int calls;
  struct timespec started_at;
  double first_seconds;
  double best_warm_seconds;
  uint64_t values_recorded;
  uint64_t digest; // Of every bit of the results, for builds that must agree exactly.
  double checksum; // For builds that may round differently.
};

// Returns the optional size argument. Exits with status 2 unless it is in [1, largest].
static inline int sample_size(int argc, char **argv, int default_size, int largest) {
  if (argc < 2)
    return default_size;
  char *end = NULL;
  const long size = strtol(argv[1], &end, 10);
  if (argc > 2 || *end != '\0' || size < 1 || size > largest) {
    fprintf(stderr, "usage: %s [SIZE]  (1 to %d, default %d)\n", argv[0], largest, default_size);
    exit(2);
  }
  return (int)size;
}

// Returns zeroed memory for free(), or exits.
static inline void *sample_allocate(size_t count, size_t element_size) {
  void *memory = calloc(count, element_size);
  if (!memory) {
    fprintf(stderr, "out of memory for %zu elements of %zu bytes\n", count, element_size);
    exit(1);
  }
  return memory;
}

// A bijection in which every input bit affects every output bit (the SplitMix64 finaliser).
static inline uint64_t sample_scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
  return bits ^ (bits >> 31);
}

// Element `index` of the sequence `seed`, uniform in [-1, 1). No step rounds, so it is the same
// under every compiler flag. The mantissa is full, so reordering a sum changes the digest.
static inline double sample_random(unsigned seed, uint64_t index) {
  return (double)(sample_scramble(((uint64_t)seed << 40) + index) >> 11) * 0x1p-52 - 1.0;
}

// The fill and record functions take void pointers so as to accept arrays of any rank.
static inline void sample_fill_doubles(void *array, size_t count, unsigned seed) {
  double *values = array;
  for (size_t i = 0; i < count; i++)
    values[i] = sample_random(seed, i);
}

static inline void sample_fill_floats(void *array, size_t count, unsigned seed) {
  float *values = array;
  for (size_t i = 0; i < count; i++)
    values[i] = (float)sample_random(seed, i);
}

static inline void sample_start_timer(struct sample_run *run) {
  timespec_get(&run->started_at, TIME_UTC);
}

static inline void sample_stop_timer(struct sample_run *run) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  const double seconds = (double)(now.tv_sec - run->started_at.tv_sec) +
                         1e-9 * (double)(now.tv_nsec - run->started_at.tv_nsec);
  if (run->calls == 0)
    run->first_seconds = seconds;
  else if (run->calls == 1 || seconds < run->best_warm_seconds)
    run->best_warm_seconds = seconds;
  run->calls++;
}

// Adds one result to the digest and the checksum; float and int convert without loss.
static inline void sample_record(struct sample_run *run, double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  run->digest = sample_scramble(run->digest + bits + 1);
  // A weight for each position notices misplaced values. No term is negative, so nothing cancels
  // and a relative tolerance is meaningful; the extra factor notices a wrong sign.
  const double weight = 2.0 + sample_random(0, run->values_recorded++);
  run->checksum += weight * (value < 0 ? -0.5 * value : value);
}

static inline void sample_record_doubles(struct sample_run *run, const void *array, size_t count) {
  const double *values = array;
  for (size_t i = 0; i < count; i++)
    sample_record(run, values[i]);
}

static inline void sample_record_floats(struct sample_run *run, const void *array, size_t count) {
  const float *values = array;
  for (size_t i = 0; i < count; i++)
    sample_record(run, values[i]);
}

// For a sample that is timed in both precisions.
#ifdef SAMPLE_FLOAT
typedef float sample_real;
#define sample_fill_reals sample_fill_floats
#define sample_record_reals sample_record_floats
#else
typedef double sample_real;
#define sample_fill_reals sample_fill_doubles
#define sample_record_reals sample_record_doubles
#endif

static inline void sample_report(const struct sample_run *run) {
  printf("digest %016" PRIx64 "\nchecksum %.17g\n", run->digest, run->checksum);
  fprintf(stderr, "first %.9f s\nwarm %.9f s\n", run->first_seconds, run->best_warm_seconds);
}

#endif
