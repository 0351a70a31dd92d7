"""Random C functions that are large in one way: many flags, statements, temporaries, offsets, rows
behind pointers, or facts about their sizes. Each comes with calls that give it exactly the memory
that it touches, which may overlap, and garbage for each offset that it does not use.

All take the sizes n and m, the arrays a, b and c, the tables of rows w and r, the table of tables
u, the flags f0, f1, ... and the offsets p0, p1, ... Subscripts and tests on flags are written so
that Python can evaluate them too.
"""

import itertools
import re
from collections import namedtuple

from tests.oracle.driver import NUMBERS

FLAGS = [f"f{at}" for at in range(8)]
OFFSETS = [f"p{at}" for at in range(8)]
RANKS = {"a": 1, "b": 1, "c": 1, "w": 2, "r": 2, "u": 3}
GARBAGE = [-2 ** 31, 2 ** 31 - 1, -2 ** 30, 2 ** 30, -10 ** 8, -10 ** 6, 10 ** 6]
# A friendly call must reach the new loops. In the others the original loops may run.
CALLS = ["friendly", "friendly", "sparse", "sparse", "off", "empty", "empty", "overlapping",
         "overlapping", "overlapping", "sparse overlapping", "sparse overlapping",
         "off overlapping", "off overlapping"]

Use = namedtuple("Use", "array subscripts tests writes")

PRELUDE = NUMBERS + r"""#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MAP_32BIT
#define MAP_32BIT 0
#endif

int new_loops_ran;
static struct { char *start; size_t bytes; double *cells; int count; } blocks[4096];
static int used;

/* Has a page that cannot be read on either side, and touches the one behind it or, if `early`, the
   one in front. It lies at a low address, so that a garbage offset reaches below zero. */
static void *block(int count, int early) {
  size_t page = sysconf(_SC_PAGESIZE), bytes = (8 * count + page - 1) / page * page;
  char *start = mmap(0, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1,
                     0);
  if (start == MAP_FAILED || mprotect(start + page, bytes, PROT_READ | PROT_WRITE))
    abort();
  blocks[used].start = start + page;
  blocks[used].bytes = bytes;
  blocks[used++].count = 0;
  return start + page + (early ? 0 : bytes - 8 * count);
}

static double *numbers(int count, int early, int written) {
  double *cells = block(count, early);
  for (int at = 0; at < count; at++)
    cells[at] = 2 * next() - 1;
  blocks[used - 1].cells = cells;
  blocks[used - 1].count = count;
  if (!written)
    mprotect(blocks[used - 1].start, blocks[used - 1].bytes, PROT_READ);
  return cells;
}

static void report(const char *name, int call, double result) {
  observe(errno);
  observe(result);
  for (size_t page = sysconf(_SC_PAGESIZE); used > 0;) {
    used--;
    for (int at = 0; at < blocks[used].count; at++)
      observe(blocks[used].cells[at]);
    munmap(blocks[used].start - page, blocks[used].bytes + 2 * page);
  }
  printf("%s %d %llx %d\n", name, call, hash, new_loops_ran);
  fflush(stdout);
  new_loops_ran = 0;
}
"""


class LargeFunction:
    """A subclass writes the `body`, and says which transformations are worth trying."""

    steps = ["reverse(i)", "tile(i:4)", "parallel(i)", "outline({line}); vectorize(i:4)"]
    # Matches the reasons for which a command may leave a loop alone.
    excuse = None
    may_never_launch = False

    def __init__(self, name, rng):
        self.name, self.rng = name, rng
        self.uses, self.tests, self.facts = set(), [], "True"
        # The calls in which an element is touched both as one of a and as one of b.
        self.collisions = []
        arrays = ", ".join(f"double {'*' * rank}{array}" for array, rank in RANKS.items())
        integers = ", ".join(f"int {each}" for each in FLAGS + OFFSETS)
        self.prototype = f"double {name}(int n, int m, {arrays},\n    {integers})"
        self.lines = ["#include <math.h>", *(self.prototype + " {").split("\n"),
                      "  double last = 0.5, total = 0.25;"]
        self.body()
        self.text = "\n".join([*self.lines, "  return last + total;", "}\n"])
        self.line = next(at for at, each in enumerate(self.lines, 1) if "for (" in each)
        self.calls = [self.call(at, style) for at, style in enumerate(CALLS)]

    def add(self, line):
        self.lines.append("  " + line)

    def at(self, array, *subscripts, writes=False):
        self.uses.add(Use(array, subscripts, tuple(self.tests), writes))
        return array + "".join(f"[{each}]" for each in subscripts)

    def under(self, test, write):
        """The text that `write` gives, for a place where `test` holds."""
        self.tests.append(test)
        text = write()
        self.tests.pop()
        return text

    def flag_test(self, flag):
        other = self.rng.choice(FLAGS)
        return self.rng.choice([flag, flag, f"{flag} > 0", f"{flag} == 1", f"{flag} && {other}",
                                f"{flag} > 1 || {other} == 1"])

    def factor(self):
        return f"{self.rng.uniform(-0.45, 0.45):.3f}"

    def sum_of(self, terms):
        return " + ".join(f"{term} * {self.factor()}" for term in terms)

    def touched(self, values):
        """The elements of each array that the function touches, and the arrays that it writes."""
        elements, written, offsets = {array: set() for array in RANKS}, set(), set()
        for use in self.uses:
            tests = " and ".join(f"({each})" for each in (self.facts, *use.tests))
            tests = re.sub("!(?!=)", " not ", tests.replace("&&", "and").replace("||", "or"))
            loops = "".join(f" for {counter} in range({end})" for counter, end in
                            zip("ijk", "nmm") if counter == "i" or counter in
                            re.findall(r"\w+", " ".join(use.subscripts)))
            found = eval(f"{{({', '.join(use.subscripts)},){loops} if {tests}}}", dict(values))
            elements[use.array] |= found
            if found:
                offsets.update(re.findall(r"p\d", " ".join(use.subscripts)))
                written.update(use.array * use.writes)
        return elements, written, offsets

    def values(self, style):
        rng = self.rng
        choices = [1] if style == "friendly" else [0] if "off" in style else [0, 0, 1, 2, -1]
        values = {"n": rng.choice([5, 9, 18, 37]), "m": rng.choice([4, 6, 9]),
                  **{flag: rng.choice(choices) for flag in FLAGS},
                  **{offset: rng.randrange(7) for offset in OFFSETS}}
        if style == "empty":
            values[rng.choice("nm")] = rng.choice([0, 0, -3])
        elif "sparse" in style:
            values[rng.choice("nm")] = rng.choice([1, 2, 3, 7])
        return values

    def call(self, number, style):
        rng, values = self.rng, self.values(style)
        elements, written, offsets = self.touched(values)
        if style != "friendly":
            garbage = GARBAGE[:1] if number == len(CALLS) - 1 else GARBAGE
            values.update({each: rng.choice(garbage) for each in OFFSETS if each not in offsets})
        lines, rows = [f"state = hash = {number};"], []
        if "overlapping" in style:
            longest = max([each[-1] for own in elements.values() for each in own], default=0)
            lines.append(f"double *shared = numbers({longest + 5}, 0, 1);")
        # Few shared rows are harder to notice than many.
        share = rng.choice([0.1, 0.5, 1]) * ("overlapping" in style)

        def place(target, own, writes):
            if len(own[0]) == 1:
                rows.append((target, own[-1][0] + 1, writes))
                return
            lines.append(f"{target} = block({own[-1][0] + 1}, {rng.randrange(2)});")
            for first, rest in itertools.groupby(own, lambda each: each[0]):
                place(f"{target}[{first}]", [each[1:] for each in rest], writes)

        for array, rank in RANKS.items():
            lines.append(f"double {'*' * rank}{array} = 0;")
            if elements[array]:
                place(array, sorted(elements[array]), array in written)
        cells = {}
        for target, count, writes in rows:
            if share and rng.random() < (0.85 if target in RANKS else share):
                shift = rng.randrange(5)
                cells[target] = {each[0] + shift for each in elements.get(target, ())}
                lines.append(f"{target} = shared + {shift};")
            else:
                lines.append(f"{target} = numbers({count}, {rng.randrange(2)}, {int(writes)});")
        if cells.get("a", set()) & cells.get("b", set()):
            self.collisions.append(number)
        arguments = [values["n"], values["m"], *RANKS, *(values[each] for each in FLAGS + OFFSETS)]
        lines += ["errno = 0;", f'report("{self.name}", {number}, '
                                f"{self.name}({', '.join(map(str, arguments))}));"]
        return f"  {{ /* {style} */\n    " + "\n    ".join(lines) + "\n  }"


class Flags(LargeFunction):
    """Flags around statements, in `?:` and around inner loops."""

    def body(self):
        rng = self.rng
        offsets = ["0", "1", "2"] + rng.sample(OFFSETS[:7], rng.choice([0, 1, 1, 6]))
        self.add("for (int i = 0; i < n; i++) {")
        self.add(f"  {self.at('a', 'i', writes=True)} += {self.at('b', 'i')};")

        def read():
            return self.at(rng.choice("bbc"), f"i + {rng.choice(offsets)}")

        def update():
            return f"{self.at('a', 'i', writes=True)} += {self.sum_of([read()])};"

        # With the flag off, the first lies past the end of b, and the second may lie anywhere.
        for flag, beyond in zip(rng.sample(FLAGS, 2), ["i + 600", "i + p7"]):
            if rng.random() < 0.7:
                self.add(f"  if ({flag}) a[i] -= {self.under(flag, lambda: self.at('b', beyond))};")
        for flag in rng.sample(FLAGS, rng.randint(3, 8)):
            test, form = self.flag_test(flag), rng.randrange(6)
            if form == 0:
                self.add(f"  {self.at('a', 'i', writes=True)} *= {test} ? {self.under(test, read)}"
                         f" : {self.under(f'!({test})', read)};")
            elif form == 1:
                self.add(f"  if ({test}) {self.under(test, update)} "
                         f"else {self.under(f'!({test})', update)}")
            elif form == 2:
                term = self.under(test, lambda: self.at("c", f"j + {rng.choice(offsets)}"))
                self.add(f"  if ({test}) for (int j = 0; j < m; j++) a[i] += {term};")
            elif form == 3 and rng.random() < 0.5:
                self.add(f"  if ({test}) last = {self.under(test, read)};")
            else:
                self.add(f"  if ({test}) {self.under(test, update)}")
        self.add("}")


class LongBody(LargeFunction):
    """More statements than are planned one by one, with private and live scalars and `errno`."""

    steps = LargeFunction.steps + ["outline({line}); bundle(32); tile(i:8); parallel(i.tile)"]

    def body(self):
        rng = self.rng
        extras = rng.sample(["errno", "last", "test", "inner", "total"], rng.randint(1, 3))
        if "errno" in extras:
            self.excuse, self.may_never_launch = "the device's|errno", True
        self.add("double t;")
        self.add("for (int i = 0; i < n; i++) {")
        self.add(f"  t = {self.at('b', 'i')}; double s = t;")
        for _ in range(rng.choice([1, 1, 2])):
            for _ in range(rng.randint(34, 45)):
                self.statement(rng.choice(extras) if rng.random() < 0.15 else None)
            if "inner" in extras:
                self.add(f"  for (int j = 0; j < m; j++) s += {self.at('b', 'j')} * t;")
        self.add(f"  {self.at('a', 'i', writes=True)} += s + t;")
        self.add("}")

    def statement(self, extra):
        rng = self.rng
        value = self.sum_of([rng.choice("st"), self.at("b", f"i + {rng.randrange(3)}")])
        target = rng.choice("stac")
        if target in RANKS:
            self.at(target, "i", writes=True)
            target += "[i]"
        if extra == "errno":
            # Both arguments are at times out of the domain, and the first is at times a pole.
            self.add(f"  {target} += log(b[i] > 0.7 ? 0 : b[i] + 0.8) > -1;" if rng.random() < 0.5
                     else f"  {target} += sqrt(b[i] + 0.7) > 1;")
            return
        # The value is always computed, so that all of b is read in every iteration.
        self.add(f"  {target} += {value};")
        if extra == "test":
            self.add(f"  if (s > t) {target} -= 0.125;")
        elif extra in ("last", "total"):
            self.add(f"  {extra} {'=' if extra == 'last' else '+='} {target};")


class Chain(LargeFunction):
    """Temporaries that are each used twice, of which some are subscripts."""

    def body(self):
        rng, length = self.rng, self.rng.randint(20, 50)
        self.add("for (int i = 0; i < n; i++) {")
        self.add("  int x0 = i;")
        for at in range(4):
            self.add(f"  int x{at + 1} = x{at} + x{at} - i + 1;")
        self.at("b", "i + 15")
        self.add(f"  double t0 = b[x4], t1 = {self.at('a', 'i', writes=True)};")
        for at in range(2, length):
            one, other = f"t{at - 1}", f"t{at - rng.choice([1, 1, 2])}"
            self.add(f"  {rng.choice(['double', 'double', 'float'])} t{at} = " + rng.choice(
                [f"{one} * {other} * 0.25 + {self.factor()};", f"{one} * 0.5 - {other} * 0.25;",
                 f"{one} > 0 ? {other} * 0.75 : 0.5 + {one};", f"a[i] * 0.125 + {one} * 0.5;"]))
            if rng.random() < 0.08:
                self.add(f"  a[i] = {other} * 0.5;")
        self.add(f"  {self.at('c', 'i', writes=True)} = t{length - 1};")
        if rng.random() < 0.4:
            self.add(f"  last = t{rng.randrange(length)};")
        self.add("}")


class Offsets(LargeFunction):
    """One array at many offsets, some of them in inner loops that may be empty."""

    def body(self):
        rng = self.rng
        self.add("for (int i = 0; i < n; i++) {")
        target = self.at("a", rng.choice(["i", "i + p0"]), writes=True)
        for offset in rng.sample(OFFSETS, rng.randint(4, 8)):
            form = rng.choice(["i + {}", "i + {}", "2 * i + {}", "n - i + {}", "{}", "j + {}",
                               "i + j + {}"])
            self.add(f"  {'for (int j = 0; j < m; j++) ' * ('j' in form)}"
                     f"{target} += {self.sum_of([self.at('b', form.format(offset))])};")
        self.add("}")


class Rows(LargeFunction):
    """Rows behind pointers, at many offsets or strides."""

    steps = ["interchange(i,j)", "tile(i:4,j:4)", "parallel(i)", "reverse(i)"]

    def body(self):
        rng = self.rng
        form = self.form = rng.choice(["rows", "columns", "both", "strides", "tables"])
        offsets = rng.sample(OFFSETS, rng.randint(4, 6))

        def read(at, offset):
            if form == "tables":
                return self.at("u", f"i + {offset}", rng.choice(["j", f"{offsets[at - 1]}"]), "j")
            row = {"columns": "i", "strides": f"{at + 2} * i + {rng.randrange(3)}"}
            column = {"columns": f"j + {offset}", "both": f"j + {offsets[at - 1]}"}
            return self.at("r", row.get(form, f"i + {offset}"), column.get(form, "j"))

        self.add("for (int i = 0; i < n; i++)")
        self.add("  for (int j = 0; j < m; j++)")
        self.add(f"    {self.at('w', 'i', 'j', writes=True)} += "
                 f"{self.sum_of(itertools.starmap(read, enumerate(offsets)))};")

    def values(self, style):
        values = super().values(style)
        return {**values, "n": min(values["n"], 9), "m": min(values["m"], 6)}


class FlaggedRows(Rows):
    """Rows of which more exists if a flag is on."""

    excuse = "data decides how much"
    may_never_launch = True

    def body(self):
        rng = self.rng
        self.add("for (int i = 0; i < n; i++)")
        self.add("  for (int j = 0; j < m; j++) {")
        self.add(f"    {self.at('w', 'i', 'j', writes=True)} += {self.at('r', 'i', 'j')};")
        for flag, offset in list(zip(FLAGS, OFFSETS))[:rng.randint(3, 5)]:
            test = self.flag_test(flag)
            term = self.under(test, lambda: self.at("r", "i", rng.choice(["j", f"j + {offset}"])))
            self.add(f"    if ({test}) w[i][j] -= {self.sum_of([term])};")
        self.add("  }")


class Facts(LargeFunction):
    """A nest within a test that gives many cases."""

    def body(self):
        rng = self.rng
        names = ["n", "m", "p0"] + rng.sample(["p1", "f0", "f1"], rng.randrange(3))
        self.facts = " && ".join(f"{name} != {3 if name in 'nm' else 7 if 'p' in name else 2}"
                                 for name in names) + " && m < 100"
        self.add(f"if ({self.facts})")
        self.add("  for (int i = 0; i < n; i++)")
        self.add("    for (int j = 0; j < m; j++)")
        terms = [self.at("b", "i + j + p0"), self.at("c", "j + p1")]
        self.add(f"      {self.at('a', 'i * m + j', writes=True)} += {self.sum_of(terms)};")


KINDS = [Flags, LongBody, Chain, Offsets, Rows, Facts, FlaggedRows, Flags, Rows]


def large_functions(generators):
    return [KINDS[index % len(KINDS)](f"large_{name}", rng)
            for index, (name, rng) in enumerate(generators)]


def driver_of(functions):
    """The program makes the calls of the functions that its arguments name."""
    parts = [PRELUDE]
    for function in functions:
        parts += [f"{function.prototype};", f"static void call_{function.name}(void) {{",
                  *function.calls, "}"]
    parts += ["int main(int count, char **names) {", "  while (--count > 0) {",
              *(f'    if (!strcmp(names[count], "{each.name}")) call_{each.name}();'
                for each in functions), "  }", "}\n"]
    return "\n".join(parts)
