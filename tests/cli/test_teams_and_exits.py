"""Outlined loops under the user's own teams, with directives inside, and with ways out."""

from tests.cli.promise import OPTIMIZE, WITH_STATE, PromiseCase, steps

THREAD = """\
#ifdef _OPENMP
#include <omp.h>
#define THREAD omp_get_thread_num()
#else
#define THREAD 0
#endif
"""


class TeamTest(PromiseCase):
    def assert_same_either_way(self, code):
        for flags in ([], ["-fopenmp"]):
            self.assert_same(code, OPTIMIZE, flags=flags)
        return self.assert_same(code, OPTIMIZE, built_with=["-fno-openmp"])

    def test_each_thread_keeps_its_iterations(self):
        text = self.assert_same_either_way(WITH_STATE % (THREAD + """\
void work(int n) {
  int i = -1;
#pragma omp parallel
  {
    int me = THREAD;
#pragma omp for nowait
    for (i = 0; i < n; i++) c[i] = a[i] + me;
#pragma omp for
    for (i = 0; i < n; i++) k[i] = (int)c[i] * me;
  }
  result = i;
}"""))
        self.assertEqual(text.count("lw_share_count > 0"), 2)

    def test_a_later_pragma_sets_only_copies_of_a_counter(self):
        self.assert_same_either_way(WITH_STATE % """\
void work(int n) {
  int i;
  for (i = 0; i < n; i++) c[i] = 2 * a[i];
  printf("between\\n");
#pragma omp parallel for
  for (i = 0; i < 2; i++) k[i] = printf("%s", "");
  result = i;
}""")

    def test_an_orphaned_loop_is_shared_and_keeps_its_barrier(self):
        code = WITH_STATE.replace("    work(n);", "#pragma omp parallel\n    work(n);") % """\
void work(int n) {
#pragma omp for
  for (int i = 0; i < n; i++) c[i] += b[i];
#pragma omp for
  for (int i = 0; i < n; i++) k[i] += (int)c[n - 1 - i];
}"""
        self.assert_same_either_way(code)

    def test_a_team_keeps_its_size_and_its_sums(self):
        self.assert_same_either_way(WITH_STATE % """\
void work(int n) {
  double sum = 0;
  int me = 0;
#pragma omp parallel for num_threads(2) if (n > 1) reduction(+:sum) firstprivate(me)
  for (int i = 0; i < n; i++) sum += 1 / b[i] + me;
  result = sum;
}""")

    def test_clauses_hold_for_code_that_another_build_has(self):
        code = WITH_STATE % """\
void work(int n) {
  double t = 0, u = 1;
  int total = 0;
#pragma omp parallel
#pragma omp for private(t) firstprivate(u) reduction(+:total)
  for (int i = 0; i < n; i++) {
    c[i] = a[i], total += k[i];
#ifdef MORE
    t = a[i], u += 1, c[i] += t + u;
#endif
  }
  result = t + u + total;
}"""
        for flags in ([], ["-DMORE"]):
            self.assert_same(code, OPTIMIZE, built_with=flags)

    def test_a_global_of_a_callee_does_not_fall_under_the_clauses(self):
        for clause in ("default(none) shared(n, a)", "firstprivate(gain)"):
            self.assert_left("""\
double gain;
static double amplified(double x) { return gain * x; }
void work(int n, double *a) {
#pragma omp parallel %s
#pragma omp for
  for (int i = 0; i < n; i++) a[i] = amplified(a[i]);
}""" % clause, "would name 'gain'")

    def test_what_a_share_would_change_is_refused(self):
        for pragma, body, reason in [
                ("for lastprivate(at)", "at = i; c[at] = 1;", "the clause 'lastprivate'"),
                ("for schedule(dynamic)", "c[i] = 1;", "the clause 'schedule'"),
                ("for", "c[at++] = i;", "moves 'at' by itself"),
                ("single", "total = k[i];", "which the threads of the pragma around it share")]:
            with self.subTest(pragma):
                self.assert_left("""\
static double c[100];
static int k[100];
void work(int n) {
  int total = 0;
#pragma omp parallel
  {
    int at = 0;
#pragma omp %s
    for (int i = 0; i < n; i++) { %s }
  }
}""" % (pragma, body), reason)


class DirectiveTest(PromiseCase):
    def test_code_under_an_if_follows_the_build(self):
        code = WITH_STATE % """\
static double scaled(double x) {
#define FACTOR 3
#ifdef HALF
  x /= 2;
#endif
  return FACTOR * x;
#undef FACTOR
}
void work(int n) {
  for (int i = 0; i < n; i++) {
    int bits = 0;
#pragma omp simd reduction(+:bits)
    for (int j = 0; j < 5; j++) bits += k[i] >> j & 1;
    c[i] = scaled(a[i]) + bits;
#ifdef MORE
    c[i] += 1;
#endif
  }
}"""
        for flags in ([], ["-DMORE"], ["-DHALF"]):
            self.assertIn("lw_work_line", self.assert_same(code, OPTIMIZE, built_with=flags))

    def test_directives_that_change_the_text_around_them_are_refused(self):
        for inside, reason in [("#define ONE 1\n", "this directive"),
                               ("#ifdef X\nif (i) {\n#endif\n", "opens or closes a bracket")]:
            with self.subTest(inside):
                self.assert_left("void work(int n, int *a) {\nfor (int i = 0; i < n; i++) {\n"
                                 f"{inside}a[i] = 1;\n}}\n}}\n", reason)


class ExitTest(PromiseCase):
    def test_the_original_runs_whenever_an_exit_is_taken(self):
        for leave in ["{ printf(\"at %d\\n\", i); return; }", "goto out;", "exit(3);"]:
            code = WITH_STATE % ("#include <stdlib.h>\nvoid work(int n) {\n"
                                 "  if (n > 1000) b[900] = -1;\n"
                                 "  for (int i = 0; i < n; i++) {\n"
                                 f"    c[i] += sqrt(a[i]);\n    if (b[i] < 0) {leave}\n  }}\n"
                                 "  result = n;\nout:;\n}")
            with self.subTest(leave):
                self.assertIn("takes_no_exit", self.assert_same(code, OPTIMIZE))

    def test_nothing_behind_a_check_is_read_ahead(self):
        self.assert_same("""\
#include <stdlib.h>
int work(int n, const int *at, const double *x, double *y) {
  for (int i = 0; i < n; i++) {
    if (at[i] < 0) return i;
    y[i] = x[at[i]] / 3;
  }
  return -1;
}
int main(void) {
  int *at = calloc(4, sizeof *at);
  double x[1] = {1}, y[3];
  at[3] = -1;
  printf("%d\\n", work(1000, at, x, y));
  SHOW(y);
  free(at);
}
""", OPTIMIZE, built_with=["-fsanitize=address"])

    def test_a_failed_assertion_names_its_line(self):
        code = WITH_STATE % """\
#include <assert.h>
#include <stdlib.h>
void __assert_fail(const char *test, const char *file, unsigned line, const char *function) {
  printf("%s in line %u\\n", test, line);
  exit(4);
}
void work(int n) {
  for (int i = 0; i < n; i++) {
    assert(b[i] > 0);
    assert(i < 10000);
    c[i] = a[i] / b[i];
  }
}"""
        self.assert_same(code, OPTIMIZE)
        self.assert_same(code, OPTIMIZE, built_with=["-DNDEBUG"])
        self.assert_same(code, OPTIMIZE, flags=["-DNDEBUG"], built_with=["-UNDEBUG"])

    def test_null_tests_and_accessors_that_assert(self):
        text = self.assert_same("""\
#include <cassert>
struct Row {
  int n;
  double *cells;
  double &operator[](int i) { assert(i < n); return cells[i]; }
};
int work(Row &out, int **in, double *scale) {
  for (int i = 0; i < out.n; i++) {
    if (!scale || in[i] == nullptr || scale[i] < 0) return i;
    scale[i] /= 3;
    out[i] = in[i][0] * scale[i];
  }
  return -1;
}
int main() {
  double cells[3] = {}, scale[3] = {1, 2, 3};
  int one = 1, *in[3] = {&one, &one, &one};
  Row out{3, cells};
  for (int turn = 0; turn < 2; in[++turn] = nullptr) printf("%d\\n", work(out, in, scale));
  SHOW(cells), SHOW(scale);
}
""", OPTIMIZE, suffix=".cpp")
        self.assertIn("takes_no_exit", text)

    def test_a_test_on_results_is_refused_and_so_is_a_step_on_the_text(self):
        code = ("void work(int n, double *a) {\n"
                "  for (int i = 0; i < n; i++) { a[i] *= 2; if (a[i] > 9) return; }\n}\n")
        self.assert_left(code, "if it read only the nest's inputs")
        self.assert_left(code, "'return' leaves the loop early", steps("reverse(i)"))
