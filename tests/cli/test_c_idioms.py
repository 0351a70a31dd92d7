"""Idioms of numerical C libraries, and the corners in which their rewrites could go wrong."""

from tests.cli.kinds import Kept, KindsCase
from tests.cli.programs import over_integers


def kept(code, calls, steps, offloads=True):
    return Kept(over_integers(code, *calls), steps, offloads)


LOOPS = {
    "a test that steps on a condition": kept("""
void work(int n) {
  int i;
  for (i = n; i > 0 && i--;)
    a[i] += b[i];
  printf("%d\\n", i);
}""", ["work(9)", "work(0)", "work(-4)"], "parallel(i)"),

    "counting down until the counter wraps": kept("""
void work(unsigned n) {
  for (unsigned i = n - 1; i < n; i--)
    for (size_t j = n - 1; j != (size_t)-1; j--)
      grid[i][j] += i - 2 * j;
}""", ["work(9)", "work(0)", "work(1)"], "interchange(i,j)"),

    "a counter that is also a plain index": kept("""
void work(int n) {
  int i, j;
  for (j = 0; j < n; j++) {
    i = 1;
    grid[j][i] += 5;
    for (i = 3; i < n; i++)
      grid[j][i] += grid[j][i - 2];
    grid[j][i] = j;
  }
}""", ["work(9)", "work(2)", "work(0)"], "parallel(j)"),

    "masks, shifts and quotients in bounds": kept("""
void work(int n, int k) {
  for (int i = 0; i < (n & ~3); i++)
    for (int j = n / k; j < 1 << k; j++)
      grid[i][j] += i + j;
}""", ["work(11, 3)", "work(3, 0)", "work(2, 40)"], "interchange(i,j)"),

    "a remainder that an empty outer loop never computes": kept("""
void work(int rows, int n, int m) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n % m; j++)
      grid[i][j] += j;
}""", ["work(3, 9, 5)", "work(0, 5, 0)"], "interchange(i,j)"),

    "a pointer that runs up to another": kept("""
void work(int *from, int *to) {
  for (int *p = from; p != to; ++p)
    *p *= 2;
}""", ["work(a + 2, a + 40)", "work(a, a)"], "reverse(p)"),
}

THREADS = {
    "more iterations than the counter's type can count": kept("""
void work(signed char low, signed char high) {
  for (signed char i = low; i < high; i++)
    a[i + 128] += i;
}""", ["work(-100, 100)"], "parallel(i)", False),

    "a step that would carry the count past the type": kept("""
void work(unsigned char n) {
  for (unsigned char i = 0; i < n; i += 7)
    a[i] += i;
}""", ["work(252)", "work(250)"], "parallel(i)", False),

    "a huge step across all of int": kept("""
void work(int low, int high) {
  int k = 0;
  for (int i = low; i < high; i += 100000000)
    a[k++] += i / 4;
}""", ["work(-2000000000, 2000000000)"], "parallel(i)", False),

    "a private value that only the last iteration reads": kept("""
void work(int n) {
  int t;
  for (int i = 0; i < n; i++) {
    t = a[i] * 3;
    if (i == n - 1)
      for (int j = 0; j < n; j++)
        b[j] = t + j;
  }
}""", ["work(70)", "work(1)"], "parallel(i); reverse(j)"),

    "a last value that nothing in the loop reads": kept("""
void work(int n) {
  int last = -1;
  for (int i = 0; i < n; i++)
    last = a[i] + 1;
  printf("%d\\n", last);
}""", ["work(70)", "work(1)", "work(0)"], "parallel(i)"),
}

STRIDES = {
    "a stride for each dimension": kept("""
void work(int *p, int s, int t) {
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 6; j++)
      p[i * s + j * t] = p[i * s + j * t] / 2 + i - j;
}""", ["work(a, 12, 2)", "work(a, 1, 5)", "work(a, 3, 2)", "work(a + 99, -6, 1)",
       "work(a, 0, 0)", "work(a, 13, 2)"], "interchange(i,j)"),

    "a constant row length with sizes for bounds": kept("""
void work(int *p, int n, int m) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      p[i * 20 + j] = p[i * 20 + j] / 2 + i - j;
}""", ["work(a, 7, 20)", "work(a, 7, 33)"], "interchange(i,j)"),

    "constant lengths of rows and planes": kept("""
void work(int n, int m) {
  static int p[2000];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < m; k++)
        p[i * 400 + j * 20 + k] = p[i * 400 + j * 20 + k] / 2 + 7 * i - j;
  printf("%d %d\\n", p[425], p[825]);
}""", ["work(3, 20)", "work(4, 50)"], "permute(k,j,i)"),

    "whole structs copied in and out of an array of numbers": kept("""
typedef struct { int part[2]; } pair;
static pair get(const int *data, int i) { return *(const pair *)(data + 2 * i); }
static void set(int *data, int i, pair z) { *(pair *)(data + 2 * i) = z; }
void work(int n) {
  for (int i = 0; i < n; i++) {
    pair z = get(a, i);
    z.part[1] -= z.part[0];
    set(b, i, z);
  }
}""", ["work(50)"], "parallel(i)"),
}


class CIdiomsTest(KindsCase):
    def test_loops(self):
        self.check_kept(LOOPS)

    def test_threads(self):
        self.check_kept(THREADS)

    def test_strides(self):
        self.check_kept(STRIDES)
