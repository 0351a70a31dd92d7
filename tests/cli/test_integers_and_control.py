"""C's integers, the forms of its loops, control inside them, calls and scalars."""

import json
from string import Template

from tests.cli.kinds import Kept, KindsCase, Refused

PROGRAM = Template("""\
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


def program(code, *calls):
    """Prints all data after each call, so that a later one cannot hide an earlier error."""
    return PROGRAM.substitute(code=code, calls="\n".join(f"  {call}; show();" for call in calls))


WRAPPING_COUNTER = program("""
void work(unsigned from, unsigned to) {
  for (unsigned i = from; i != to; i++)
    a[i - from] += i % 7;
}""", "work(3, 19)", "work(UINT_MAX - 5, UINT_MAX)", "work(UINT_MAX - 5, 5)")

LAST_VALUES = program("""
void work(int n) {
  int i, j = -7, t = -1;
  for (i = 0; i < n; i++)
    for (j = i; j < 5; j++) {
      t = grid[i][j] + i;
      grid[i][j] = t + j;
    }
  printf("%d %d %d\\n", i, j, t);
}""", "work(3)", "work(0)", "work(12)")

INTEGERS = {
    "an unsigned counter that passes zero": Kept(WRAPPING_COUNTER, "reverse(i)"),

    "a test that steps the counter": Kept(program("""
void work(size_t n) {
  size_t i;
  for (i = n; i-- > 0;)
    a[i] += b[i];
  printf("%zu\\n", i);
}""", "work(9)", "work(0)"), "parallel(i)"),

    "a signed counter against an unsigned bound": Kept(program("""
void work(int from, unsigned n) {
  int i;
  for (i = from; i < n; i++)
    a[i + 10] += 1;
  printf("%d\\n", i);
}""", "work(3, 20)", "work(-3, 20)"), "tile(i:4)"),

    "a narrow counter that ends at a size_t": Kept(program("""
void work(size_t n) {
  short i;
  for (i = 0; i != n; ++i)
    a[i] += b[i];
  printf("%d\\n", i);
}""", "work(9)", "work(0)"), "reverse(i)"),

    "bounds at the limits of int": Kept(program("""
void work(int low, int high) {
  for (int i = high; i > low; i--)
    for (int j = low; j < high; j++)
      grid[i - low][j - low] += 1;
}""", "work(INT_MAX - 7, INT_MAX)", "work(INT_MIN, INT_MIN + 7)"), "tile(i:3,j:4)"),

    "a divisor that is zero where the loop is not reached": Kept(program("""
void work(int rows, int n, int parts) {
  for (int i = 0; i < rows; i++)
    if (parts)
      for (int j = 0; j < n / parts; j++)
        grid[i][j] += j;
}""", "work(3, 9, 2)", "work(3, 9, 0)", "work(3, -9, -2)"), "interchange(i,j)"),

    "such a divisor in how far a pointer walks": Kept(program("""
void work(int rows, int n, int parts, const int *from) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < parts; j++)
      for (int k = 0; k < n / parts; k++)
        grid[i][k] += *from++;
  printf("%td\\n", from - a);
}""", "work(3, 9, 2, a)", "work(3, 9, 0, a)"), "reverse(i)"),

    "a remainder loop that continues the counter": Kept(program("""
void work(int n) {
  int i;
  for (i = 0; i < (n & ~1); i += 2) {
    a[i] += 1;
    a[i + 1] += 2;
  }
  for (; i < n; i++)
    a[i] *= 2;
  printf("%d\\n", i);
}""", "work(23)", "work(1)", "work(-5)"), "reverse(i@8)"),
}

CONTROL = {
    "do-while runs at least once": Kept(program("""
void work(int n) {
  int i = 0;
  do
    a[i] += i + 1;
  while (++i < n);
  printf("%d\\n", i);
}""", "work(9)", "work(0)", "work(-3)"), "reverse(i)"),

    "continue after the step": Kept(program("""
void work(int n) {
  int i = 0;
  while (i < n) {
    i++;
    if (a[i] > 9)
      continue;
    a[i] = i;
  }
  printf("%d\\n", i);
}""", "work(28)"), "parallel(i)"),

    "a counter with the name of an earlier index variable": Kept(program("""
void work(int n) {
  for (int i = 0; i < n; i++) {
    for (int j = 0, back = n - 1; j < n; j++, back--)
      grid[i][j] += a[back];
    for (int j = 1; j < n; j++)
      grid[i][j] *= b[j];
  }
}""", "work(9)"), "interchange(i,j@10)"),

    "a goto back makes the counter live": Kept(program("""
void work(int n) {
  int i = 3, round = 0;
again:
  printf("%d\\n", i);
  for (i = 0; i < n + round; i++)
    a[i] += 1;
  if (++round < 3)
    goto again;
}""", "work(28)"), "reverse(i)"),
}

CALLS_AND_SCALARS = {
    "a callee with early returns": Kept(program("""
static int clamp(int i, int n) {
  if (i < 0)
    return 0;
  if (i >= n)
    return n - 1;
  return i;
}
void work(int n, int *to, const int *from) {
  for (int i = 0; i < n; i++)
    to[i] = from[clamp(i - 1, n)] + from[clamp(i + 1, n)];
}""", "work(5, a, b)", "work(5, a + 4, a)"), "reverse(i)"),

    "last values where the last inner loops are empty": Kept(LAST_VALUES, "parallel(i)"),

    "a last value that either of two statements may give": Kept(program("""
void work(int n, int m, int size, int stride) {
  int t = 2;
  if (2 <= n / (m + 1))
    for (size_t i = 0; i + 2 < n / (m + 1); i += 2) {
      t = b[(int)(i + 2) * stride + (int)(i + 1)];
      for (size_t j = i; j + 2 < size; j++)
        t += b[(int)i * stride + (int)j];
      a[i] = t + b[(int)(n - 1 - i) * stride + (int)(i + 2)];
    }
  printf("%d\\n", t);
}""", "work(12, 0, 12, 14)", "work(12, 1, 3, 14)", "work(0, 3, 0, 0)"), "parallel(i)"),

    "a sum that would overflow in another order": Kept(program("""
void work(int n, const int *terms) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    sum += terms[i];
  printf("%d\\n", sum);
}""", "work(6, (int[]){-INT_MAX, 0, INT_MAX, INT_MAX, -INT_MAX, 1})"), "parallel(i)"),

    "names that OpenCL reserves": Kept(program("""
void work(int global, int half, int *local, const int *kernel) {
  for (int uint = 0; uint < global; uint++)
    for (int get_global_id = 0; get_global_id < half; get_global_id++) {
      int constant = kernel[uint], M_PI = 2;
      local[uint * half + get_global_id] = constant * M_PI;
    }
}""", "work(6, 7, a, b)"), "interchange(uint,get_global_id)"),
}

REFUSED = {
    "a sum that truncates at each step": Refused("""
int work(int n, const double *terms) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    sum += terms[i];
  return sum;
}""", "parallel(i)", "dependence on 'sum'"),

    "a callee with state": Refused("""
static int next(void) { static int count; return count++; }
void work(int n, int *a) {
  for (int i = 0; i < n; i++)
    a[i] = next();
}""", "reverse(i)", "it keeps state in 'count'"),

    "a callee that reads a private variable": Refused("""
int scratch;
static int twice(void) { return 2 * scratch; }
void work(int n, int *a) {
  for (int i = 0; i < n; i++) {
    scratch = a[i];
    a[i] = twice();
  }
}""", "parallel(i)", "a copy of 'scratch', which a callee would not see"),

    "a dependence under another setting": Refused("""
void work(int n, int *a) {
  for (int i = 0; i < n; i++) {
#ifdef RUNNING
    a[i + 1] += a[i];
#else
    a[i] += 1;
#endif
  }
}""", "parallel(i)", "may differ under other settings"),
}


class IntegersAndControlTest(KindsCase):
    def region_of(self, code):
        """The one region that has loops; initialisers may form another."""
        regions = json.loads(self.rewrite("deps", code, "--format=json").stdout)["regions"]
        (region,) = [each for each in regions if each["loops"]]
        return region

    def test_integers(self):
        self.check_kept(INTEGERS)

    def test_control(self):
        self.check_kept(CONTROL)

    def test_calls_and_scalars(self):
        self.check_kept(CALLS_AND_SCALARS)

    def test_refusals(self):
        self.check_refused(REFUSED)

    def test_a_counter_that_may_wrap_is_listed_as_an_assumption(self):
        kinds = {each["kind"] for each in self.region_of(WRAPPING_COUNTER)["assumptions"]}
        self.assertTrue(kinds & {"no-wrap", "terminates"}, kinds)

    def test_a_private_scalar_leaves_its_loops_parallel(self):
        loops = self.region_of(LAST_VALUES)["loops"]
        self.assertEqual([(loop["parallel"], "t" in loop["private"]) for loop in loops],
                         [(True, True), (True, True)])
