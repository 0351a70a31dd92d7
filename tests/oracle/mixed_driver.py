"""The program that calls mixed programs with many arguments, and prints a hash of each result.

Its arguments are the names of the programs to run. Each announces itself on standard error, and
once all its calls are done prints a line: its name, its hashes, and how many kernels it launched.
A hash covers memory, errno, the floating-point modes and, in one setting, the exception flags.
"""

import re

from tests.oracle.driver import NUMBERS
from tests.oracle.mixed_memory import code

SIZES = [0, 1, 2, 3, 5, 8, 13, 19, 20]
# In the first round no two arrays overlap, and each has a block of exactly its size.
ROUNDS = 3
CASES = [f"n={size}" + " overlapping" * (turn > 0) for turn in range(ROUNDS) for size in SIZES]
# One more call in the mode "overflow". If it aborts, the program prints its line and ends the run.
CASES.append("the call that overflows")
ANNOUNCEMENT = "@@ running "
# The exit status of a program that needs more processor time than the variable BUDGET_SECONDS.
OVER_BUDGET = 75

INTERFACE = r"""#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
enum { DOUBLE_CODE, FLOAT_CODE, INT_CODE, SHORT_CODE, UNSIGNED_CODE, UNSIGNED_CHAR_CODE };
struct program { const char *name, *mode; void (*call)(int size, int part); };
extern const struct program programs[];
extern int overlapping, overflowing;
int draw(int bound);
int leading_dimension(int extent);
void *allocate(size_t bytes);
void watch(void *start, int code, size_t count, size_t stride);
void *take(int code, size_t count, int shared);
void *take_rows(int code, int extent);
int *indices(int count, int bound);
int *row_starts(int rows, int longest);
int *swings(int count);
void *take_fenced(int code, int count, int open, int readable);
double *redirecting(int count);
void enter(void);
void leave(void);
void finish(void);
#ifdef __cplusplus
}
#endif
"""

SUPPORT = "#define _GNU_SOURCE\n" + INTERFACE + NUMBERS + r"""
#include <errno.h>
#include <fenv.h>
#include <omp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>
#include <xmmintrin.h>

enum { MOST = 1024, SECONDS = 120 };
static const size_t widths[] = {8, 4, 4, 2, 4, 1};
static struct range { char *start; int code, shared; size_t count, stride; } ranges[MOST];
static struct block { char *start; size_t bytes; int mapped; } blocks[MOST];
static int range_count, block_count, launches;
static const char *mode;
/* Scale the reals of this call. Near the least normal numbers, flushing to zero shows. */
static double double_scale = 1, float_scale = 1;
int overlapping, overflowing;

static int in_mode(const char *start) { return !strncmp(mode, start, strlen(start)); }

int draw(int bound) { return (int)(next() * bound); }

/* A number for a pointer that is the same in every run. */
double address(const void *pointer) {
  for (int at = 0; at < block_count; at++)
    if ((size_t)((const char *)pointer - blocks[at].start) < blocks[at].bytes)
      return at * 1e6 + ((const char *)pointer - blocks[at].start);
  for (int at = 0; at < range_count; at++)
    if (pointer == ranges[at].start && ranges[at].count)
      return -1 - at;
  return 0.5;
}

int leading_dimension(int extent) {
  return overlapping && draw(2) ? draw(extent) : extent + draw(3);
}

void *allocate(size_t bytes) {
  blocks[block_count] = (struct block){malloc(bytes), bytes};
  return blocks[block_count++].start;
}

/* Fills elements, and has `finish` hash them. A stride of 0 means that they are adjacent. */
void watch(void *start, int code, size_t count, size_t stride) {
  struct range range = {start, code, !stride, count, stride ? stride : widths[code]};
  ranges[range_count++] = range;
  for (size_t at = 0; at < count; at++) {
    void *place = range.start + at * range.stride;
    switch (code) {
    case DOUBLE_CODE: *(double *)place = (2 * next() - 1) * double_scale; break;
    case FLOAT_CODE: *(float *)place = (2 * next() - 1) * float_scale; break;
    case INT_CODE: *(int *)place = draw(41) - 20; break;
    case SHORT_CODE: *(short *)place = draw(41) - 20; break;
    case UNSIGNED_CODE: *(unsigned *)place = next() * 0x1p32; break;
    default: *(unsigned char *)place = draw(256);
    }
  }
}

/* Elements of their own or, in an overlapping round, some of those of an earlier array. */
void *take(int code, size_t count, int shared) {
  size_t width = widths[code], bytes = count * width;
  shared = shared && overlapping;
  for (int tries = 0; shared && range_count && tries < 4; tries++) {
    struct range range = ranges[draw(range_count)];
    size_t room = range.count * range.stride;
    int fits = range.code == code || (code == UNSIGNED_CHAR_CODE && range.code == UNSIGNED_CODE);
    if (range.shared && fits && room >= bytes && room) {
      int spare = (room - bytes) / width;
      return range.start + width * draw(1 + (spare > 2 && draw(3) ? 2 : spare));
    }
  }
  if (shared)
    count += count / 4 + 3;
  void *start = allocate(count * width);
  watch(start, code, count, 0);
  ranges[range_count - 1].shared = shared;
  return start;
}

void *take_rows(int code, int extent) {
  char **rows = allocate(extent * sizeof *rows);
  char *joined = draw(2) ? take(code, extent * extent, 1) : 0;
  int repeats = overlapping && draw(2), falling = !draw(4);
  for (int at = 0; at < extent; at++) {
    if (repeats && at && !draw(3))
      rows[at] = rows[draw(at)];
    else if (joined)
      rows[at] = joined + (falling ? extent - 1 - at : at) * extent * widths[code];
    else
      rows[at] = take(code, extent, 1);
  }
  return rows;
}

int *indices(int count, int bound) {
  int *result = allocate(count * sizeof *result);
  for (int at = 0; at < count; at++)
    result[at] = draw(bound);
  return result;
}

int *row_starts(int rows, int longest) {
  int *result = allocate((rows + 1) * sizeof *result);
  result[0] = 0;
  for (int at = 0; at < rows; at++)
    result[at + 1] = result[at] + draw(longest + 1);
  return result;
}

/* Terms near the limits of int, whose sum is 0, and within 10^9 from either end on. */
int *swings(int count) {
  int *result = allocate(count * sizeof *result), sum = 0;
  for (int at = 0; at < count; at++) {
    int goal = at == count - 1 ? 0 : (at % 2 ? -1 : 1) * (1000000000 - draw(1000));
    result[at] = goal - sum;
    sum = goal;
  }
  return result;
}

/* Only the first `open` elements can be written. The rest are 0, and may not even be readable. */
void *take_fenced(int code, int count, int open, int readable) {
  size_t page = sysconf(_SC_PAGESIZE), half = (count * widths[code] / page + 1) * page;
  char *pages = mmap(0, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + half, half, readable ? PROT_READ : PROT_NONE))
    abort();
  blocks[block_count++] = (struct block){pages, 2 * half, 1};
  char *start = pages + half - open * widths[code];
  watch(start, code, open, 0);
  ranges[range_count - 1].shared = 0;
  return start;
}

/* In an overlapping round, element 2 holds the address of other elements. */
double *redirecting(int count) {
  double *first = allocate((count + 3) * sizeof *first), *other = take(DOUBLE_CODE, count, 0);
  for (int at = 0; at < count + 3; at++)
    first[at] = at;
  if (overlapping)
    memcpy(first + 2, &other, sizeof other);
  return first;
}

enum { SSE_FLAGS = 0x3f, SSE_FLUSH_RESULTS = 0x8000, SSE_FLUSH_OPERANDS = 0x40 };

/* Sets the mode of the calling thread alone. */
void enter(void) {
  if (in_mode("upward") || in_mode("downward") || in_mode("toward-zero"))
    fesetround(in_mode("upward") ? FE_UPWARD : in_mode("downward") ? FE_DOWNWARD : FE_TOWARDZERO);
  if (in_mode("flush"))
    _mm_setcsr(_mm_getcsr() | SSE_FLUSH_RESULTS | (in_mode("flush-all") ? SSE_FLUSH_OPERANDS : 0));
  if (in_mode("traps")) {
    fesetenv(FE_DFL_ENV);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  }
  errno = draw(2) ? 0 : EILSEQ;
}

/* Hashes errno and the modes that the call has left, also in OpenMP's threads. */
void leave(void) {
  int error = errno, rounding = fegetround();
  unsigned control = _mm_getcsr() & ~SSE_FLAGS, others = 0;
  fesetenv(FE_DFL_ENV);
  if (!in_mode("default")) {
#pragma omp parallel reduction(| : others)
    others |= _mm_getcsr() & ~SSE_FLAGS;
  }
  observe(error);
  observe(rounding);
  observe(control);
  observe(others);
}

void finish(void) {
  for (struct range *range = ranges; range < ranges + range_count; range++)
    for (size_t at = 0; at < range->count; at++) {
      void *place = range->start + at * range->stride;
      switch (range->code) {
      case DOUBLE_CODE: observe(*(double *)place); break;
      case FLOAT_CODE: observe(*(float *)place); break;
      case INT_CODE: observe(*(int *)place); break;
      case SHORT_CODE: observe(*(short *)place); break;
      case UNSIGNED_CODE: observe(*(unsigned *)place); break;
      default: observe(*(unsigned char *)place);
      }
    }
  while (block_count) {
    struct block block = blocks[--block_count];
    if (block.mapped)
      munmap(block.start, block.bytes);
    else
      free(block.start);
  }
  range_count = 0;
}

/* The linker sends the runtime's launches through here. */
__attribute__((weak)) int __real_clEnqueueNDRangeKernel(void *, void *, unsigned, void *, void *,
                                                        void *, unsigned, void *, void *);
int __wrap_clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned rank, void *offsets,
                                  void *sizes, void *group, unsigned count, void *waits,
                                  void *event) {
  launches++;
  return __real_clEnqueueNDRangeKernel(queue, kernel, rank, offsets, sizes, group, count, waits,
                                       event);
}

static void end_line(void) {
  printf(" %d\n", launches);
  fflush(stdout);
}

/* Several threads may overflow at once. */
static void on_overflow(int number) {
  static int seen;
  while (__atomic_exchange_n(&seen, 1, __ATOMIC_SEQ_CST))
    pause();
  printf(" aborted");
  end_line();
  _exit(0);
}

static void on_spent_budget(int number) { _exit(OVER_BUDGET); }

static void run_case(const struct program *program, int turn, int size) {
  overlapping = turn > 0 && !overflowing;
  state = hash = 1000003 * (atoi(program->name + 1) * 100ULL + turn * 30 + size);
  next();
  int tiny = in_mode("flush") && draw(4);
  double_scale = tiny ? 0x1p-1020 : 1;
  float_scale = tiny ? 0x1p-124 : 1;
  program->call(size, size == 5 ? 0 : size - draw(2) * size / 3);
  printf(" %llx", hash);
}

int main(int count, char **names) {
  static const int sizes[] = {SIZES};
  const char *budget = getenv("BUDGET_SECONDS");
  struct itimerval allowance = {.it_value.tv_sec = budget ? atoi(budget) : 0};
  /* Threads inherit the mode that they start in, so these start before any is set. */
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  threads++;
  if (threads < 2)
    abort();
  signal(SIGPROF, on_spent_budget);
  for (int name = 1; name < count; name++) {
    const struct program *program = programs;
    while (strcmp(program->name, names[name]))
      program++;
    mode = program->mode;
    launches = 0;
    alarm(SECONDS);
    setitimer(ITIMER_PROF, &allowance, 0);
    fprintf(stderr, "ANNOUNCEMENT%s\n", program->name);
    printf("%s", program->name);
    for (int turn = 0; turn < ROUNDS; turn++)
      for (size_t at = 0; at < sizeof sizes / sizeof *sizes; at++)
        run_case(program, turn, sizes[at]);
    if (in_mode("overflow")) {
      void (*before)(int) = signal(SIGABRT, on_overflow);
      overflowing = 1;
      run_case(program, ROUNDS, 20);
      overflowing = 0;
      signal(SIGABRT, before);
    }
    end_line();
  }
  setitimer(ITIMER_PROF, &(struct itimerval){0}, 0);
}
"""
SUPPORT = re.sub("SIZES|ROUNDS|ANNOUNCEMENT|OVER_BUDGET", lambda match: {
    "SIZES": ", ".join(map(str, SIZES)), "ROUNDS": str(ROUNDS), "ANNOUNCEMENT": ANNOUNCEMENT,
    "OVER_BUDGET": str(OVER_BUDGET)}[match[0]], SUPPORT)


def one_call(program, instance):
    inputs = program.inputs

    def variable(name):
        return "owner." * inputs[name].member + name

    def expand(text, name):
        return re.sub(r"@(\w+)", lambda match: variable(match[1]), text.replace("$", f"@{name}"))

    lines = [f"int extent = size ? size + {program.padding} : 0;"]
    callee = program.name
    if instance:
        lines += [f"typedef {instance} T;", f"const int T_CODE = {code(instance)};"]
        callee += "<T>"
    if program.host == "method":
        lines.append(f"{program.name}_owner owner;")
        callee = f"owner.{callee}"
    lines += [each.declaration.replace("$", name) + ";"
              for name, each in inputs.items() if not each.member]
    lines += [expand(line, name) for name, each in inputs.items() for line in each.setup]
    for array in program.arrays:
        if array.nullable and array.needs:
            lines.append(f"if (!{'part' if 'm' in array.needs else 'size'}) "
                         f"{variable(array.name)} = 0;")
    arguments = [expand(each.argument, name) for name, each in inputs.items() if not each.member]
    call = [f"{callee}({', '.join(arguments)});"]
    if program.setting.reads_exceptions:
        call = ["feclearexcept(FE_ALL_EXCEPT);", "if (!draw(8)) feraiseexcept(FE_DIVBYZERO);",
                *call, "observe(fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));"]
    lines += ["enter();", *call, "leave();", "finish();"]
    return ["  {", *(f"    {line}" for line in lines), "  }"]


def caller(program):
    calls = [line for each in program.instances or [None] for line in one_call(program, each)]
    return "\n".join([f"static void call_{program.name}(int size, int part) {{", *calls, "}\n"])


def translation_unit(texts):
    """Joins a text for each program with its caller. It is linked with SUPPORT."""
    table = "".join(f'{{"{each.name}", "{each.mode}", call_{each.name}}}, ' for each in texts)
    header = "#include <fenv.h>" * any(each.setting.reads_exceptions for each in texts)
    return "\n".join([*texts.values(), header, INTERFACE, *map(caller, texts),
                      f"const struct program programs[] = {{{table}{{0, 0}}}};\n"])
