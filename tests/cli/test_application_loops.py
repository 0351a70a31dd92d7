"""Loops as applications have them: under pragmas, with masks, scratch space and complex values."""

from tests.cli.promise import OPTIMIZE, SHOW, WITH_STATE, PromiseCase, steps


class PragmaTest(PromiseCase):
    LOOP = """\
void work(int n) {
  int i = -1, count = 0;
  double t = 7, sum = 0;
#pragma omp parallel for %s
  for (i = 0; i < n; i++) { %s }
  result = i + t + count + sum;
}"""

    def test_private_variables_keep_their_old_values_only_where_the_pragma_is_on(self):
        code = WITH_STATE % (self.LOOP % ("private(t)", "t = a[i]; c[i] = t * t;"))
        self.assert_same(code, OPTIMIZE)
        self.assert_same(code, OPTIMIZE, built_with=["-fno-openmp"])

    def test_integer_reductions_and_last_values_are_kept(self):
        self.assert_same(WITH_STATE % (self.LOOP % ("reduction(+:count) lastprivate(t, i)",
                                                    "t = a[i]; count += k[i];")), OPTIMIZE)

    def test_clauses_that_a_rewrite_would_change_are_refused(self):
        for clause, body, reason in [
                ("reduction(+:sum) schedule(dynamic)", "sum += a[i];", "the clause 'schedule'"),
                ("reduction(+:count)", "if (k[i]) count = 1;", "combines 'count'"),
                ("reduction(*:count)", "count += k[i];", "combines 'count'"),
                ("firstprivate(t)", "c[i] = t++;", "own changes to 't'"),
                ("simd", "c[i] = a[i];", "'simd' gives the counters"),
                ("ordered", "c[i] = a[i];", "the clause 'ordered'")]:
            with self.subTest(clause):
                self.assert_left(WITH_STATE % (self.LOOP % (clause, body)), reason)

    def test_a_copied_vector_is_not_written_through(self):
        self.assert_left("""\
#include <vector>
void work(int n, double *out, std::vector<double> &from) {
  std::vector<double> row = from;
#pragma omp parallel for firstprivate(row)
  for (int i = 0; i < n; i++) { row[0] = i; out[i] = row[0] + row[1]; }
  from = row;
}""", "own changes to 'row'", suffix=".cpp")

    def test_a_pragma_in_a_comment_hides_no_counter(self):
        self.assert_left(WITH_STATE % """\
void work(int n) {
  int i = -1;
  /* Was:
#pragma omp parallel for // */
  for (i = 0; i < n; i++) c[i] = a[i];
  result = i;
}""", "pragma")


class StateTest(PromiseCase):
    def test_no_compiler_raises_or_clears_a_flag(self):
        for body in ["double s = 0;\n"
                     "for (int j = 0; j < 8 + n % 2; j++) {\n"
                     "  double d = a[i] - a[j];\n"
                     "  if (d != 0) s += b[j] / (d * d);\n"
                     "}\n"
                     "c[i] = s;",
                     "best = fmax(best, a[i]);"]:
            code = WITH_STATE % ("void work(int n) {\n  double best = 0;\n"
                                 "  for (int i = 0; i < n; i++) { %s }\n  result = best;\n}" % body)
            # Clang may speculate the original's own division, so GCC's build is the reference.
            expected = self.behaviour(SHOW + code, ".c", [], "gcc")
            text = self.assert_same(code, OPTIMIZE)
            for flags in (["-fno-openmp"], []):
                with self.subTest(body, flags=flags):
                    self.assertEqual(self.behaviour(text, ".c", flags, "clang-19"), expected)

    def test_a_value_does_not_move_under_a_test(self):
        self.assert_same(WITH_STATE % """\
void work(int n) {
  for (int i = 0; i < n; i++) {
    double t = a[i] + 0.1;
    if (k[i] < 0) c[i] = t;
  }
}""", OPTIMIZE, built_with=["-O0"])


class StorageTest(PromiseCase):
    def test_privatize_frees_a_loop_from_its_scratch_row_and_its_histogram(self):
        code = WITH_STATE % """\
static double row[1000];
static int counts[64];
void work(int n) {
  for (int i = 0; i < n / 1000; i++) {
    for (int j = 0; j < 1000; j++) row[j] = a[i * 1000 + j] / 3;
    for (int j = 0; j < 1000; j++) c[i * 1000 + j] = row[999 - j] + row[j];
  }
  SHOW(row);
  for (int v = 0; v < n; v++) counts[k[v]]++;
  SHOW(counts);
}"""
        rows, counts = ((SHOW + code).split(f"for (int {counter} ")[0].count("\n") + 1
                        for counter in "iv")
        self.assert_same(code, OPTIMIZE, steps(f"outline({rows}); privatize(row); parallel(i)"),
                         steps(f"outline({counts}); privatize(counts); tile(v_block:8); "
                               "cut(S3,v_block); parallel(v_block@S1)"))
        self.assert_left(code, "row", steps("parallel(i)"))

    def test_rows_whose_length_is_a_constant_follow_its_definition(self):
        self.assert_same(WITH_STATE % """\
#ifdef WIDE
static const int width = 9;
#else
static const int width = 4;
#endif
static void fill(int n, double (*to)[width], double (*from)[width]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 4; j++) to[i][j] = from[i][j] + 1;
}
void work(int n) {
  double (*to)[width] = (void *)c, (*from)[width] = (void *)a;
  for (int i = 0; i < n / 9; i++)
    for (int j = 0; j < 4; j++) to[i][j] = from[i][j] + 1;
  fill(1, to, from);
}""", OPTIMIZE, built_with=["-DWIDE"])

    def test_deps_names_what_must_be_copied_in(self):
        self.write("f.c", """\
void work(int n, int scaled, double t, double *restrict a) {
  for (int i = 0; i < n; i++) { if (scaled) t = a[i]; a[i] += t; }
}""")
        self.assertIn("parallel with firstprivate t", self.tool("deps", "f.c").stdout)


class ComplexTest(PromiseCase):
    PROGRAM = """\
#include <math.h>
%s
static T x[12 * 12], y[12 * 12], z[12 * 12];
void work(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) { %s }
}
int main(void) {
  const double values[] = {0, -0.0, 1.5, -1e308, INFINITY, -INFINITY, NAN};
  for (int shift = 0; shift < 49; shift++) {
    double *parts[] = {(double *)x, (double *)y, (double *)z};
    for (int at = 0; at < 2 * 144; at++) {
      parts[0][at] = values[at %% 2 ? at / 2 %% 7 : at / 14 %% 7];
      parts[1][at] = values[at %% 2 ? shift %% 7 : shift / 7];
      parts[2][at] = at / 3.0;
    }
    work(12);
    for (int at = 0; at < 2 * 144; at++) parts[2][at] = isnan(parts[2][at]) ? 7 : parts[2][at];
    SHOW(z);
  }
}
"""

    def test_products_keep_their_infinities(self):
        for suffix, header in [(".c", "typedef double _Complex T;"),
                               (".cpp", "#include <complex>\nusing T = std::complex<double>;")]:
            for body in ["z[i * n + j] = x[i * n + j] * y[j];",
                         "z[i * n + j] += x[i * n + j] * 2.0 - y[j];",
                         "T t = x[j]; t *= y[i]; z[i * n + j] = -t;"]:
                with self.subTest(body, suffix=suffix):
                    self.assert_same(self.PROGRAM % (header, body), OPTIMIZE, suffix=suffix)


class PayoffTest(PromiseCase):
    def test_threads_alone_need_a_team_and_long_sparse_rows(self):
        text = self.assert_same(WITH_STATE % """\
static void rows(int n);
static int start[N];
static double *to = c, *from = a;
void work(int n) {
  rows(n);
  for (int i = 0; i < n / 10; i++) {
    double sum = 0;
    for (int at = start[i]; at < start[i + 1]; at++) sum += from[k[at]] * b[at];
    to[i] = sum;
  }
}
static void rows(int n) {
  for (int i = 0; i <= n / 10; i++) start[i] = 10 * i;
}""", ("optimize",))
        self.assertIn("lw_has_team() &&", text)
        self.assertRegex(text, r"start\[0\]")
