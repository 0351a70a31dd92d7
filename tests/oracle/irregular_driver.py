"""The program that makes the calls in the file that its first argument names.

With a second argument it is a trial, which prints the elements that each call touches. Otherwise
each block has exactly those, and the results are printed.
"""

from tests.oracle.driver import NUMBERS
from tests.oracle.irregular_generator import SIZES

# These two are in the order of the enums below.
TYPES = ["unsigned char", "short", "int", "unsigned", "long", "size_t", "float", "double"]
FILLS = ["mixed", "special", "zeros", "same", "spike", "random", "rising", "outside", "starts"]

# What a traced function calls. An unsigned subscript that has wrapped around is no negative one.
TRACING = """long reach(const void *, long, __int128);
void *traced_memcpy(void *, const void *, unsigned long);
void *traced_memset(void *, int, unsigned long);
"""

MAIN = r"""#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>

enum { BYTE, SHORT, INT, UNSIGNED, LONG, SIZE, FLOAT, DOUBLE };
enum { MIXED, SPECIAL, ZEROS, SAME, SPIKE, RANDOM, RISING, OUTSIDE, STARTS };
enum { SIZES = 6, MOST_ARRAYS = 64, FARTHEST = 1 << 19, MOST_ACCESSES = 800000 };
static const long widths[] = {1, sizeof(short), sizeof(int),   sizeof(int),
                              sizeof(long), sizeof(size_t), sizeof(float), sizeof(double)};

/* The elements from `low` up to `high` exist. They count from `origin`, and take that in. */
static struct block {
  long owner, shift, type, fill, bound, low, high;
  char *origin;
} blocks[MOST_ARRAYS];
static long call, count, accesses;
static sigjmp_buf undefined;
int new_loops_ran;

void observe_integer(unsigned long long value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
  hash ^= hash >> 29;
}

static long draw(long below) {
  state = (state ^ state >> 31) * 0x9e3779b97f4a7c15ULL;
  return below > 0 ? (long)(next() * below) : 0;
}

/* It depends on nothing but the call and the place, so the trial sees the same. */
static double element(const struct block *block, long at) {
  static const double special[] = {NAN, INFINITY, -INFINITY, -0.0, 0.0, 3e38, -3e38, 1e-40};
  int real = block->type >= FLOAT, uniform = block->fill == SAME || block->fill == SPIKE;
  state = (call * MOST_ARRAYS + block->owner) * 4 * FARTHEST + (uniform ? 0 : at);
  draw(0);
  switch (block->fill) {
  case RANDOM:
    return draw(block->bound);
  case RISING:
    return labs(at) % (block->bound > 0 ? block->bound : 1);
  case OUTSIDE:
    return draw(block->bound + 2) - 1;
  case STARTS:
    return at * block->bound + draw(block->bound + 1);
  case ZEROS:
    return draw(2) ? 0.0 : -0.0;
  case SPIKE:
    if (at == block->bound)
      return draw(2) ? 20 : -20;
    break;
  case SPECIAL:
    if (real && draw(8) == 0)
      return special[draw(8)];
  }
  if (draw(6) == 0)
    return 0;
  if (real)
    return draw(2) ? (draw(33) - 12) / 8.0 : 4 * next() - 1.5;
  if (block->type == UNSIGNED || block->type == SIZE)
    return draw(20);
  return block->type == BYTE && draw(2) ? draw(256) : draw(20) - 6;
}

static void fill(const struct block *block, long from, long to) {
  for (long at = from; at < to; at++) {
    double value = element(block, at);
    char *cell = block->origin + at * widths[block->type];
    switch (block->type) {
    case BYTE:
      *cell = (long)value;
      break;
    case SHORT:
      *(short *)cell = (long)value;
      break;
    case INT:
    case UNSIGNED:
      *(int *)cell = (long)value;
      break;
    case FLOAT:
      *(float *)cell = value;
      break;
    case DOUBLE:
      *(double *)cell = value;
      break;
    default:
      *(long *)cell = value;
    }
  }
}

static void drop(int signal) {
  (void)signal;
  siglongjmp(undefined, 1);
}

static void extend(struct block *block, long from, long to) {
  if (from < -FARTHEST || to > FARTHEST || ++accesses > MOST_ACCESSES)
    drop(0);
  fill(block, from, block->low);
  fill(block, block->high, to);
  block->low = from < block->low ? from : block->low;
  block->high = to > block->high ? to : block->high;
}

/* In a trial, each block has a space of its own, with the origin in the middle. */
static double spaces[MOST_ARRAYS][4 * FARTHEST];

static void touch(const void *start, long bytes) {
  size_t space = ((size_t)start - (size_t)spaces) / sizeof spaces[0];
  if (space < MOST_ARRAYS) {
    struct block *block = &blocks[space];
    long from = ((const char *)start - block->origin) / widths[block->type];
    extend(block, from, from + bytes / widths[block->type]);
  }
}

long reach(const void *array, long width, __int128 at) {
  if (at < -FARTHEST || at > FARTHEST)
    drop(0);
  touch((const char *)array + (long)at * width, width);
  return at;
}

void *traced_memset(void *to, int value, size_t bytes) {
  touch(to, bytes);
  return memset(to, value, bytes);
}

void *traced_memcpy(void *to, const void *from, size_t bytes) {
  if ((size_t)labs((long)to - (long)from) < bytes)
    drop(0);
  touch(to, bytes);
  touch(from, bytes);
  return memcpy(to, from, bytes);
}

static double invoke(long function, long *sizes) {
  void *arrays[MOST_ARRAYS];
  for (struct block *each = blocks; each < blocks + count; each++)
    arrays[each - blocks] = blocks[each->owner].origin + each->shift * widths[each->type];
  hash = new_loops_ran = errno = 0;
  feclearexcept(FE_ALL_EXCEPT);
  return functions[function](sizes, arrays);
}

static void try(long function, long *sizes) {
  if (sigsetjmp(undefined, 1))
    return;
  accesses = 0;
  for (long at = 0; at < count; at++)
    blocks[at].origin = (char *)&spaces[at][2 * FARTHEST];
  for (struct block *each = blocks; each < blocks + count; each++)
    extend(&blocks[each->owner], each->shift, each->shift);
  invoke(function, sizes);
  printf("%ld", call);
  for (long at = 0; at < count; at++)
    printf(" %ld %ld", blocks[at].low, blocks[at].high);
  printf("\n");
}

static void compare(long function, long *sizes) {
  char *memory[MOST_ARRAYS];
  for (struct block *each = blocks; each < blocks + count; each++) {
    /* The sanitizer lets a program read the first byte of an empty block. */
    long width = widths[each->type], spare = each->low == each->high;
    memory[each - blocks] = malloc((each->high - each->low + spare) * width);
    each->origin = memory[each - blocks] + (spare - each->low) * width;
    fill(each, each->low, each->high);
  }
  double result = invoke(function, sizes);
  int error = errno, flags = fetestexcept(FE_ALL_EXCEPT);
  observe(result);
  printf("%ld %llx", call, hash);
  hash = 0;
  for (struct block *each = blocks; each < blocks + count; each++) {
    for (long at = each->low; at < each->high; at++)
      if (each->type >= FLOAT) {
        observe(each->type == FLOAT ? ((float *)each->origin)[at] : ((double *)each->origin)[at]);
      } else {
        unsigned long long bits = 0;
        memcpy(&bits, each->origin + at * widths[each->type], widths[each->type]);
        observe_integer(bits);
      }
    free(memory[each - blocks]);
  }
  printf(" %llx %d %#x %d\n", hash, error, flags, new_loops_ran);
  fflush(stdout);
}

int main(int words, char **arguments) {
  FILE *script = fopen(arguments[1], "r");
  long function, sizes[SIZES];
  if (words > 2) {
    signal(SIGILL, drop);
    signal(SIGTRAP, drop);
  }
  while (fscanf(script, "%ld %ld %ld %ld %ld %ld %ld %ld %ld", &call, &function, sizes, sizes + 1,
                sizes + 2, sizes + 3, sizes + 4, sizes + 5, &count) == 9) {
    for (struct block *each = blocks; each < blocks + count; each++)
      if (fscanf(script, "%ld %ld %ld %ld %ld %ld %ld", &each->owner, &each->shift, &each->type,
                 &each->fill, &each->bound, &each->low, &each->high) != 7)
        return 2;
    (words > 2 ? try : compare)(function, sizes);
  }
  return fclose(script);
}
"""


def driver_of(functions):
    """A call names its function by its place in this list."""
    lines = [NUMBERS]
    for function in functions:
        places = {**{each: f"sizes[{at}]" for at, each in enumerate(SIZES)},
                  **{each.name: f"arrays[{at}]" for at, each in enumerate(function.arrays)}}
        lines += [f"{function.prototype};",
                  f"static double call_{function.name}(long *sizes, void **arrays) {{",
                  f"  return {function.name}({', '.join(map(places.get, function.passed))});", "}"]
    return "\n".join([*lines, "double (*const functions[])(long *, void **) = {",
                      *(f"  call_{each.name}," for each in functions), "};", MAIN])
