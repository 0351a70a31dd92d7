"""What makes a whole program of a function under test."""

from string import Template

INTEGERS = Template("""\
#include <limits.h>
#include <stdio.h>
static int a[300], b[300], grid[20][20];

$code

static void show(void) {
  for (int i = 0; i < 300; i++)
    printf("%d %d %d\\n", a[i], b[i], grid[i / 20][i % 20]);
}

int main(void) {
  for (int i = 0; i < 300; i++) {
    a[i] = i * 7 % 31;
    b[i] = i * 5 % 17 - 3;
  }
$calls
  return 0;
}
""")

DOUBLES = Template("""\
#include <stdio.h>
static double x[200], y[200], z[200], *x_rows[10], *y_rows[10];
static int ints[200];

$code

static void show(void) {
  for (int i = 0; i < 200; i++)
    printf("%a %a %a %d\\n", x[i], y[i], z[i], ints[i]);
}

int main(void) {
  for (int i = 0; i < 200; i++) {
    x[i] = i * 7 % 31;
    y[i] = i * 5 % 17 - 3;
    ints[i] = i * 11 % 23 + 1;
    x_rows[i / 20] = x + i / 20 * 20;
    y_rows[i / 20] = y + i / 20 * 20;
  }
$calls
  return 0;
}
""")

# C++ programs include only what they need, because parsing headers takes most of their time.
SHOW = """\
extern "C" int printf(const char *, ...);
template <class Range> void show(const Range &values) {
  for (double value : values) printf("%a ", value);
}
"""


def program(template, code, calls):
    """Prints all data after each call, so that a later one cannot hide an earlier error."""
    return template.substitute(code=code, calls="\n".join(f"  {call}; show();" for call in calls))


def over_integers(code, *calls):
    return program(INTEGERS, code, calls)


def over_doubles(code, *calls):
    return program(DOUBLES, code, calls)
