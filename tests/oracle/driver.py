"""The program that calls random functions at several sizes and prints a hash of each result."""

import re

from tests.harness import SANITIZED_OPENMP, build, run, run_threaded
from tests.oracle.function_generator import LARGEST_SIZE, MATRICES

SIZES = [0, 1, 2, 7, 37, LARGEST_SIZE]

# Random inputs, and a hash of the results.
NUMBERS = r"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long long state, hash;

static double next(void) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (double)(state >> 11) * 0x1p-53;
}

/* The sign and payload of a NaN depend on the order of operands, which C leaves open. */
void observe(double value) {
  unsigned long long bits = 1;
  if (value == value)
    memcpy(&bits, &value, sizeof bits);
  hash = (hash ^ bits) * 0x9e3779b97f4a7c15ULL;
  hash ^= hash >> 29;
}
"""

PRELUDE = NUMBERS + r"""
#define FILL(type, name, count, low, high) \
  type *name = malloc(sizeof(type) * (count)); \
  for (int at = 0; at < (count); at++) \
    name[at] = (type)(low + (high - (low)) * next());
#define DRAIN(name, count) \
  for (int at = 0; at < (count); at++) \
    observe(name[at]); \
  free(name);
"""
RANGES = {"double": "-1, 1", "float": "-1, 1", "int": "-20, 20", "unsigned char": "0, 256"}


def counting(name, code):
    """The optimized code, which now counts how often its new loops ran."""
    return "extern int new_loops_ran;\n" + re.sub(
        rf"(\blw_{name}_line\d+\([^;{{]*)(\)\) \{{\n)", r"\1 && ++new_loops_ran\2", code)


def caller(function):
    cells = LARGEST_SIZE ** 2 if function.layout == "fixed" else "n * n"
    counts = {**dict.fromkeys(MATRICES, cells), "v": "n"}
    lines = [f"{function.prototype};", f"static void call_{function.name}(int n) {{"]
    if function.layout == "vla":
        lines.append("  if (n == 0) return; /* C has no empty arrays. */")
    lines.append("  state = hash = n;")
    for array, count in counts.items():
        kind = function.types[array]
        lines.append(f"  FILL({kind}, {array}, {count}, {RANGES[kind]})")
    lines.append(f"  observe({function.name}(n, n - n / 3, (void *)a, (void *)b, (void *)c, v));")
    lines += [f"  DRAIN({array}, {count})" for array, count in counts.items()]
    lines += [f'  printf("{function.name} %d %llx\\n", n, hash);', "  fflush(stdout);", "}\n"]
    return "\n".join(lines)


def write_driver(directory, functions):
    calls = [f"  call_{function.name}({n});" for function in functions for n in SIZES]
    path = directory / "driver.c"
    lines = [PRELUDE, *map(caller, functions), "int main(void) {", *calls, "}\n"]
    path.write_text("\n".join(lines))
    return path


def prepare_comparison(directory, rewrites, name):
    """Writes the functions' new texts to NAME.c.

    Returns the sources of the program that calls them, and what the originals print."""
    driver = write_driver(directory, rewrites)
    before, after = directory / "before.c", directory / f"{name}.c"
    before.write_text("\n".join(function.text for function in rewrites))
    after.write_text("\n".join(rewrites.values()))
    return [driver, after], run([build(directory / "before", "-O0", driver, before)]).stdout


def mismatches(functions, expected, actual):
    """Each function whose results differ, with the sizes at which they do."""
    wrong = [line.split() for line in set(expected.splitlines()) - set(actual.splitlines())]
    for function in functions:
        if sizes := sorted(int(n) for name, n, _ in wrong if name == function.name):
            yield function, sizes


def threaded_mismatches(directory, rewrites, name="after", flags=SANITIZED_OPENMP):
    """The same for the functions' new texts, by default with threads and sanitizers."""
    sources, expected = prepare_comparison(directory, rewrites, name)
    actual = run_threaded(build(directory / name, "-O0", *flags, *sources))
    return mismatches(rewrites, expected, actual)
