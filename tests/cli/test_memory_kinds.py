"""The ways in which C reaches memory: pointers, strides, rows, structs and views."""

from tests.cli.kinds import Kept, KindsCase
from tests.cli.programs import over_doubles


ROWS = """
void work(int n, double **a, double **b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = a[i][j] / 2 + b[j][i];
}"""

LEADING_DIMENSION = """
void work(int n, int ld, double *a) {
  for (int i = 0; i < n; i++) {
    double *row = a + i * ld;
    for (int j = 0; j < n; j++)
      row[j] = row[j] / 2 + i;
  }
}"""

# In each table the first call meets the assumptions, and later calls break them.
POINTERS = {
    "walking pointers keep their last values": Kept(over_doubles("""
void work(int k, double *to, const double *from) {
  while (k--)
    *to++ = *from++ * 2;
  printf("%d %td %a\\n", k, to - x, *from);
}""", "work(9, x, y)", "work(0, x, y)", "work(9, x + 1, x)"), "reverse(k)"),

    "a bound that is a distance which shrinks": Kept(over_doubles("""
void work(double *p, const double *end, const double *stream) {
  for (; p != end; p++)
    for (int j = 0; j < end - p; j++)
      *p += stream[j] * j;
}""", "work(x, x + 9, y)"), "reverse(p)"),

    "a local array among buffers in rotation": Kept(over_doubles("""
void work(int steps, int n, double *a, double *b) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) {
      double pair[2];
      pair[0] = a[i];
      pair[1] = a[i + 1];
      b[i] = pair[0] - pair[1];
    }
    double *spare = a;
    a = b;
    b = spare;
  }
}""", "work(3, 9, x, y)"), "parallel(i)"),

    "a pointer based on a restrict one": Kept(over_doubles("""
void work(int n, int in_place, double *restrict a, double *b) {
  if (in_place)
    b = a + 1;
  for (int i = 0; i < n; i++)
    b[i] = a[i] + 1;
}""", "work(30, 0, x, y)", "work(30, 1, x, y)"), "reverse(i)"),

    "increments that are negative or zero": Kept(
        over_doubles("""
void work(int n, const double *a, int a_step, double *b, int b_step) {
  int p = a_step < 0 ? (1 - n) * a_step : 0;
  int q = b_step < 0 ? (1 - n) * b_step : 0;
  for (int i = 0; i < n; i++) {
    b[q] = b[q] / 2 + a[p];
    p += a_step;
    q += b_step;
  }
  printf("%d %d\\n", p, q);
}""", *(f"work(9, x, {rest})" for rest in ("1, y, 2", "-1, y, -2", "1, y, 0", "1, x, -1"))),
        "reverse(i)"),

    "a leading dimension shorter than a row": Kept(over_doubles(
        LEADING_DIMENSION, "work(9, 10, x)", "work(9, 4, x)", "work(9, -9, x + 99)"),
        "interchange(i,j)"),

    "three buffers in rotation": Kept(over_doubles("""
void work(int steps, int n, double *old, double *now, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = old[i - 1] + now[i + 1];
    double *spare = old;
    old = now;
    now = next;
    next = spare;
  }
  printf("%d\\n", old == y);
}""", "work(4, 30, x, y, z)", "work(5, 30, x, y, x)"), "reverse(i)"),

    "rows that meet each other": Kept(over_doubles(
        ROWS, "work(9, x_rows, y_rows)", "work(0, NULL, NULL)", "work(9, x_rows, x_rows)",
        "x_rows[3] = x_rows[2] + 1; work(9, x_rows, y_rows)"), "tile(i:4,j:4)"),
}

LOADED_BOUNDS = {
    "a null pointer behind an empty loop": Kept(over_doubles("""
struct vector { int size; double *data; };
void work(int rounds, struct vector *v) {
  for (int i = 0; i < rounds; i++)
    for (int j = 0; j < v->size; j++)
      v->data[j] = v->data[j] / 2 + i;
}""", "work(3, &(struct vector){20, x})", "work(0, NULL)"), "interchange(i,j)"),

    "a bound that the loop overwrites": Kept(over_doubles("""
void work(const int *size, int *a) {
  for (int i = 0; i < *size; i++)
    a[i] = 3;
}""", "work(ints + 1, ints + 100)", "work(ints + 1, ints)"), "reverse(i)"),
}

STRUCTS_AND_VIEWS = {
    "a struct over an array of numbers": Kept(over_doubles("""
typedef struct { double re, im; } complex;
void work(int n, double *to, double *from) {
  for (int i = 0; i < n; i++)
    *(complex *)(to + 2 * i) = *(complex *)(from + 2 * i);
}""", "work(9, x, y)", "work(9, x + 16, x)"), "reverse(i)"),

    "padding between fields": Kept(over_doubles("""
struct cell { char tag; double weight; short counts[3]; } cells[9];
void work(int n, struct cell *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 3; j++)
      c[i].counts[j] = c[i].tag + i * j;
}""", 'cells[8].tag = 5; work(9, cells); printf("%d\\n", cells[8].counts[2])'), "interchange(i,j)"),

    "bytes that lie in the last int": Kept(over_doubles("""
void work(int n, const int *wide, unsigned char *narrow) {
  for (int i = 0; i < n; i++)
    narrow[i] = wide[i] / 7 + 1;
}""", "work(30, ints, (void *)x)", "work(30, ints, (unsigned char *)ints + 117)"), "reverse(i)"),
}


class MemoryKindsTest(KindsCase):
    def test_pointers(self):
        self.check_kept(POINTERS)

    def test_loaded_bounds(self):
        self.check_kept(LOADED_BOUNDS)

    def test_structs_and_views(self):
        self.check_kept(STRUCTS_AND_VIEWS)
