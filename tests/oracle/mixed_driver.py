"""The program that calls mixed programs with many arguments, and prints a hash of each result.

Its arguments are the names of the programs to run. Each gets one line, once all its calls are done.
"""

import re

from tests.oracle.driver import NUMBERS
from tests.oracle.mixed_memory import code

SIZES = [0, 1, 2, 3, 5, 8, 13, 19, 20]
# In the first round no two arrays overlap, and each has a block of exactly its size.
ROUNDS = 3
CASES = [f"n={size}" + " overlapping" * (turn > 0) for turn in range(ROUNDS) for size in SIZES]

INTERFACE = r"""#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
enum { DOUBLE_CODE, FLOAT_CODE, INT_CODE, SHORT_CODE, UNSIGNED_CODE, UNSIGNED_CHAR_CODE };
struct program { const char *name; void (*call)(int size, int part); };
extern const struct program programs[];
extern int overlapping;
int draw(int bound);
int leading_dimension(int extent);
void *allocate(size_t bytes);
void watch(void *start, int code, size_t count, size_t stride);
void *take(int code, size_t count, int shared);
void *take_rows(int code, int extent);
int *indices(int count, int bound);
int *row_starts(int rows, int longest);
int *swings(int count);
void finish(void);
#ifdef __cplusplus
}
#endif
"""

SUPPORT = INTERFACE + NUMBERS + r"""
#include <unistd.h>

enum { MOST = 1024, SECONDS = 120 };
static const size_t widths[] = {8, 4, 4, 2, 4, 1};
static struct range { char *start; int code, shared; size_t count, stride; } ranges[MOST];
static struct block { char *start; size_t bytes; } blocks[MOST];
static int range_count, block_count;
int overlapping;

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
    case DOUBLE_CODE: *(double *)place = 2 * next() - 1; break;
    case FLOAT_CODE: *(float *)place = 2 * next() - 1; break;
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
  while (block_count)
    free(blocks[--block_count].start);
  range_count = 0;
}

int main(int count, char **names) {
  static const int sizes[] = {SIZES};
  for (int name = 1; name < count; name++) {
    const struct program *program = programs;
    while (strcmp(program->name, names[name]))
      program++;
    alarm(SECONDS);
    printf("%s", program->name);
    for (int turn = 0; turn < ROUNDS; turn++)
      for (size_t at = 0; at < sizeof sizes / sizeof *sizes; at++) {
        int size = sizes[at];
        overlapping = turn > 0;
        state = hash = 1000003 * (atoi(program->name + 1) * 100 + turn * 30 + size);
        next();
        program->call(size, size == 5 ? 0 : size - draw(2) * size / 3);
        printf(" %llx", hash);
      }
    printf("\n");
    fflush(stdout);
  }
}
""".replace("SIZES", ", ".join(map(str, SIZES))).replace("ROUNDS", str(ROUNDS))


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
    lines += [f"{callee}({', '.join(arguments)});", "finish();"]
    return ["  {", *(f"    {line}" for line in lines), "  }"]


def caller(program):
    calls = [line for each in program.instances or [None] for line in one_call(program, each)]
    return "\n".join([f"static void call_{program.name}(int size, int part) {{", *calls, "}\n"])


def translation_unit(texts):
    """Joins a text for each program with its caller. It is linked with SUPPORT."""
    table = "".join(f'{{"{program.name}", call_{program.name}}}, ' for program in texts)
    return "\n".join([*texts.values(), INTERFACE, *map(caller, texts),
                      f"const struct program programs[] = {{{table}{{0, 0}}}};\n"])
