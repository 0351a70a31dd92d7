"""The host's memory gets no store that the original does not make."""

from tests.offload.case import OffloadCase

# Each row is a page. A store to one that KEPT picks ends the program.
PAGES = """\
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
enum { ROWS = 12, PAGE = 4096, N = PAGE / sizeof(int) };
struct record { int written[N], kept[N]; };
static int other[ROWS * N];
%s
int main(void) {
  int *memory = mmap(0, ROWS * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int *rows[ROWS / 3];
  for (int row = 0; row < ROWS; row++) {
    for (int i = 0; i < N; i++)
      memory[row * N + i] = (%s) ? i : -i - 1;
    if (%s)
      mprotect(memory + row * N, PAGE, PROT_READ);
    rows[row / 3] = memory + row / 3 * 3 * N;
  }
  compute(%s);
  unsigned digest = 0;
  for (int i = 0; i < ROWS * N; i++)
    digest = digest * 31 + memory[i] + other[i];
  printf("%%u\\n", digest);
}
"""

HALVES = """\
#include <pthread.h>
#include <stdio.h>
enum { N = 600, ROUNDS = 30 };
static struct { char left, right; } a[N * N];
void compute(void) {
  for (int i = 0; i < N * N; i++)
    a[i].left += 1;
}
static void *add_right(void *done) {
  int rounds = 0;
  for (; !__atomic_load_n((int *)done, __ATOMIC_SEQ_CST); rounds++)
    for (int i = 0; i < N * N; i++)
      a[i].right += 1;
  int wrong = 0;
  for (int i = 0; i < N * N; i++)
    wrong += a[i].right != (char)rounds || a[i].left != ROUNDS;
  printf("%d wrong\\n", wrong);
  return 0;
}
int main(void) {
  int done = 0;
  pthread_t thread;
  pthread_create(&thread, 0, add_right, &done);
  for (int round = 0; round < ROUNDS; round++)
    compute();
  __atomic_store_n(&done, 1, __ATOMIC_SEQ_CST);
  pthread_join(thread, 0);
}
"""


def loops(parameter, *lines):
    return f"void compute({parameter}) {{\n" + "\n".join(lines) + "\n}"


EACH = "for (int i = 0; i < N; i++)"


class GapTest(OffloadCase):
    def check(self, function, kept, argument="(void *)memory", devices=("cpu",), **options):
        for device in devices:
            text = PAGES % (function, kept, kept, argument)
            runs = self.check_same(text, device=device, **options)
            self.assertEqual(runs, 1, self.remarks)

    def test_strided_rows(self):
        self.check(loops("int (*a)[N]", "for (int r = 0; r < ROWS; r += 2)", EACH, "a[r][i] += r;"),
                   "row % 2", devices=("cpu", "gpu"))

    def test_part_of_each_row(self):
        self.check(loops("int (*a)[2 * N], int n", "for (int r = 0; r < ROWS / 2; r++)",
                         "for (int i = 0; i < n; i++)", "a[r][i] = r + i;"),
                   "row % 2", "(void *)memory, N")

    def test_a_triangle(self):
        self.check(loops("int (*a)[3 * N]", "for (int r = 0; r < 3; r++)",
                         "for (int i = 0; i < (r + 1) * N; i++)", "a[r][i] = r + i;"),
                   "row % 3 > row / 3")

    def test_one_field(self):
        self.check(loops("struct record *a", "for (int r = 0; r < ROWS / 2; r++)", EACH,
                         "a[r].written[i] += a[r].kept[i];"), "row % 2")

    def test_a_test_on_data(self):
        self.check(loops("int a[static ROWS * N]", "for (int i = 0; i < ROWS * N; i++)",
                         "if (a[i] < 0) { a[i] = 5; other[i] = 1; }"), "row % 4")

    def test_a_test_that_becomes_a_choice(self):
        self.check(loops("int *a", "for (int i = 0; i < ROWS * N; i++)", "if (a[i] < 0) a[i] = 5;"),
                   "row % 4", devices=("cpu", "gpu"))

    def test_gathered_rows(self):
        self.check(loops("int **a", "for (int r = 0; r < ROWS / 3; r++)", EACH,
                         "a[r][i] = a[r][i + N] + 3;"), "row % 3", "rows")

    def test_a_host_statement_that_writes_here_and_there(self):
        self.check(loops("int *a, int n", "for (int t = 0; t < n / 256; t++) {",
                         "for (int i = 0; i < n; i++) other[i] += a[n - 1 - i];",
                         "a[t] = rand() % 9 + a[5 * N] + other[1];",
                         "for (int i = 0; i < n; i++) other[i] ^= a[t];", "}"),
                   "row > 0", "memory, N", devices=("gpu",))
        self.assertIn("host task", self.remarks)

    def test_another_thread_writes_the_neighbouring_bytes(self):
        self.assertEqual(self.check_same(HALVES), 30)

    def test_what_is_written_whole_comes_straight_back(self):
        for function, argument in (
                (loops("int *a, int n", "for (int r = 0; r < ROWS; r++)",
                       "for (int i = 0; i < n; i++)", "a[r * n + i] += r;"), "memory, N"),
                (loops("int **a", "for (int r = 0; r < ROWS / 3; r++)", EACH, "a[r][i] += r;"),
                 "rows"),
                ("struct pair { int x, y; };\n" +
                 loops("struct pair *a", EACH, "{ a[i].x += 1; a[i].y = i; }"), "(void *)memory")):
            with self.subTest(function):
                self.check(function, "0", argument, transfers=["copy"])
                self.assertNotIn("lw_keep_gaps", self.read("out_f.c"))
