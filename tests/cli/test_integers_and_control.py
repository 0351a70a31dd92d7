"""C's integers, the forms of its loops, control inside them, calls and scalars."""

from tests.cli.kinds import Kept, KindsCase
from tests.cli.programs import over_integers

INTEGERS = {
    "an unsigned counter that passes zero": Kept(over_integers("""
void work(unsigned from, unsigned to) {
  for (unsigned i = from; i != to; i++)
    a[i - from] += i % 7;
}""", "work(3, 19)", "work(UINT_MAX - 5, UINT_MAX)", "work(UINT_MAX - 5, 5)"), "reverse(i)"),

    "a test that steps the counter": Kept(over_integers("""
void work(size_t n) {
  size_t i;
  for (i = n; i-- > 0;)
    a[i] += b[i];
  printf("%zu\\n", i);
}""", "work(9)", "work(0)"), "parallel(i)"),

    "a signed counter against an unsigned bound": Kept(over_integers("""
void work(int from, unsigned n) {
  int i;
  for (i = from; i < n; i++)
    a[i + 10] += 1;
  printf("%d\\n", i);
}""", "work(3, 20)", "work(-3, 20)"), "tile(i:4)"),

    "a narrow counter that ends at a size_t": Kept(over_integers("""
void work(size_t n) {
  short i;
  for (i = 0; i != n; ++i)
    a[i] += b[i];
  printf("%d\\n", i);
}""", "work(9)", "work(0)"), "reverse(i)"),

    "bounds at the limits of int": Kept(over_integers("""
void work(int low, int high) {
  for (int i = high; i > low; i--)
    for (int j = low; j < high; j++)
      grid[i - low][j - low] += 1;
}""", "work(INT_MAX - 7, INT_MAX)", "work(INT_MIN, INT_MIN + 7)"), "tile(i:3,j:4)"),

    "a divisor that is zero where the loop is not reached": Kept(over_integers("""
void work(int rows, int n, int parts) {
  for (int i = 0; i < rows; i++)
    if (parts)
      for (int j = 0; j < n / parts; j++)
        grid[i][j] += j;
}""", "work(3, 9, 2)", "work(3, 9, 0)", "work(3, -9, -2)"), "interchange(i,j)"),

    "such a divisor in how far a pointer walks": Kept(over_integers("""
void work(int rows, int n, int parts, const int *from) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < parts; j++)
      for (int k = 0; k < n / parts; k++)
        grid[i][k] += *from++;
  printf("%td\\n", from - a);
}""", "work(3, 9, 2, a)", "work(3, 9, 0, a)"), "reverse(i)"),

    "a remainder loop that continues the counter": Kept(over_integers("""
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
    "do-while runs at least once": Kept(over_integers("""
void work(int n) {
  int i = 0;
  do
    a[i] += i + 1;
  while (++i < n);
  printf("%d\\n", i);
}""", "work(9)", "work(0)", "work(-3)"), "reverse(i)"),

    "continue after the step": Kept(over_integers("""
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

    "a counter with the name of an earlier index variable": Kept(over_integers("""
void work(int n) {
  for (int i = 0; i < n; i++) {
    for (int j = 0, back = n - 1; j < n; j++, back--)
      grid[i][j] += a[back];
    for (int j = 1; j < n; j++)
      grid[i][j] *= b[j];
  }
}""", "work(9)"), "interchange(i,j@10)"),

    "a goto back makes the counter live": Kept(over_integers("""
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
    "a callee with early returns": Kept(over_integers("""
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

    "last values where the last inner loops are empty": Kept(over_integers("""
void work(int n) {
  int i, j = -7, t = -1;
  for (i = 0; i < n; i++)
    for (j = i; j < 5; j++) {
      t = grid[i][j] + i;
      grid[i][j] = t + j;
    }
  printf("%d %d %d\\n", i, j, t);
}""", "work(3)", "work(0)", "work(12)"), "parallel(i)"),

    "a last value that either of two statements may give": Kept(over_integers("""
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

    "a sum that would overflow in another order": Kept(over_integers("""
void work(int n, const int *terms) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    sum += terms[i];
  printf("%d\\n", sum);
}""", "work(6, (int[]){-INT_MAX, 0, INT_MAX, INT_MAX, -INT_MAX, 1})"), "parallel(i)"),

    "names that OpenCL reserves": Kept(over_integers("""
void work(int global, int half, int *local, const int *kernel) {
  for (int uint = 0; uint < global; uint++)
    for (int get_global_id = 0; get_global_id < half; get_global_id++) {
      int constant = kernel[uint], M_PI = 2;
      local[uint * half + get_global_id] = constant * M_PI;
    }
}""", "work(6, 7, a, b)"), "interchange(uint,get_global_id)"),
}


class IntegersAndControlTest(KindsCase):
    def test_integers(self):
        self.check_kept(INTEGERS)

    def test_control(self):
        self.check_kept(CONTROL)

    def test_calls_and_scalars(self):
        self.check_kept(CALLS_AND_SCALARS)
