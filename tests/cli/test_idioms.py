"""Loops that get code of their own: extremes, channels, ragged rows, calls in place, fast math."""

from tests.cli.promise import OPTIMIZE, WITH_STATE, PromiseCase


class ExtremeTest(PromiseCase):
    def test_nans_and_the_signs_of_zeros_come_out_as_in_order(self):
        for update in ["if (a[i] > best) best = a[i];", "best = best > a[i] ? best : a[i];",
                       "best = a[i] <= best ? a[i] : best;",
                       "if (a[i] > best) { best = a[i]; at = i; }"]:
            for fill in ["i % 3 ? -0.0 : 0.0", "i % 5 ? 0.0 : -0.0", "i == 77 ? NAN : i % 90"]:
                code = WITH_STATE % (
                    f"static void fill(void) {{ for (int i = 0; i < N; i++) a[i] = {fill}; }}\n"
                    "void (*volatile filler)(void) = fill;\n"
                    "void work(int n) {\n  double best = -1;\n  int at = -1;\n  filler();\n"
                    f"  for (int i = 0; i < n; i++) {update}\n  result = best, k[0] = at;\n}}")
                with self.subTest(update, fill=fill):
                    self.assertRegex(self.assert_same(code, OPTIMIZE), "is_number|beats")


class ShapeTest(PromiseCase):
    def test_channels_share_vectors(self):
        text = self.assert_same(WITH_STATE % """\
void work(int n) {
  for (int x = 0; x < n / 3; x++)
    for (int channel = 0; channel < 3; channel++) {
      double sum = 0;
      for (int near = -2; near <= 2; near++)
        sum += a[(x + near < 0 ? 0 : x + near >= n / 3 ? n / 3 - 1 : x + near) * 3 + channel];
      c[x * 3 + channel] = sum / 5;
    }
}""", (*OPTIMIZE, "--vector-bytes=32"))
        self.assertIn("channel < 48; channel += 16", text)

    def test_the_shortest_butterflies_get_loops_of_their_own(self):
        text = self.assert_same(WITH_STATE % """\
void work(int n) {
  for (int s = 0; s < n / 64; s++)
    for (int half = 1; half < 64; half *= 2)
      for (int start = 0; start < 64; start += 2 * half)
        for (int at = start; at < start + half; at++)
          c[s * 64 + at] += c[s * 64 + at + half] / 3 + a[at];
}""", OPTIMIZE)
        self.assertIn("half == 2", text)

    def test_a_call_in_place_runs_the_new_code(self):
        code = """\
void work(int n, const double *in, double *out) {
  for (int i = 0; i < n; i++) out[i] = in[i] * 3 + 1;
}
int main(void) {
  static double a[1004];
  for (int shift = 0; shift < 2; shift++) work(1003, a, a + shift), SHOW(a);
}
"""
        self.assertRegex(self.assert_same(code, OPTIMIZE), r"\(out\) == \(__UINTPTR_TYPE__\)\(in\)")
        shifted = self.assert_same(code.replace("in[i] *", "in[i / 2] *"), OPTIMIZE)
        self.assertNotIn("(out) ==", shifted)

    def test_rows_of_differing_length(self):
        text = self.assert_same("""\
#include <vector>
void work(const std::vector<std::vector<int>> &next, const int *degree, double **rows,
          double *out) {
  for (size_t p = 0; p < next.size(); p++)
    for (int q : next[p]) out[p] += q / 3.0;
  puts("");
  for (size_t p = 0; p < next.size(); p++)
    for (int e = 0; e < degree[p]; e++) rows[p][e] += out[p];
}
int main() {
  static double out[50], cells[200], *rows[50];
  std::vector<std::vector<int>> next(50);
  int degree[50];
  for (int apart = 1; apart < 5; apart += 3) {
    for (int p = 0; p < 50; p++) {
      next[p].assign(degree[p] = p % 4, p);
      rows[p] = degree[p] ? cells + apart * p : nullptr;
    }
    work(next, degree, rows, out);
    SHOW(out), SHOW(cells);
  }
}
""", OPTIMIZE, suffix=".cpp", built_with=["-fsanitize=address"])
        self.assertEqual(text.count("static int lw_work_line"), 2)

    def test_a_complex_matrix_product_is_tiled_unless_a_factor_is_infinite(self):
        text = self.assert_same("""\
#include <complex.h>
#include <math.h>
enum { N = 40 };
static double complex a[N][N], b[N][N], c[N][N];
void work(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}
int main(void) {
  for (int i = 0; i < N * N; i++) a[i / N][i % N] = CMPLX(i % 7, 1), b[i / N][i % N] = i % 5;
  work(N), SHOW(c);
  a[3][4] = CMPLX(INFINITY, INFINITY);
  work(N);
  for (int j = 0; j < N; j++) printf("%d%d", !!isinf(creal(c[3][j])), !!isinf(cimag(c[3][j])));
}
""", OPTIMIZE)
        self.assertIn("are_finite", text)


class FastMathTest(PromiseCase):
    CODE = WITH_STATE % """\
void work(int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i];
  result = sum;
  for (int i = 0; i < n; i++) k[i] = (int)(100 * exp(b[i]));
}"""

    def test_the_flags_choose_the_rules_unless_the_option_does(self):
        for option, flags, is_fast in [([], ["-ffast-math"], True), ([], ["-Ofast"], True),
                                       ([], [], False), (["--fp=exact"], ["-Ofast"], False)]:
            with self.subTest(option=option, flags=flags):
                result = self.rewritten(self.CODE, (*OPTIMIZE, "--explain", *option), flags)
                self.assertEqual("privatize(sum)" in result.stderr, is_fast)
                self.assertEqual("_ZGV" in result.stdout, is_fast)

    def test_vector_math_links_with_either_compiler(self):
        code = self.CODE.replace("fetestexcept(FE_ALL_EXCEPT)", "0")
        for compiler in ("gcc", "clang-19"):
            for width in (16, 64):
                self.assert_same(code, (*OPTIMIZE, f"--vector-bytes={width}"),
                                 flags=["-ffast-math"], compiler=compiler)


class RemarkTest(PromiseCase):
    def test_a_nest_gets_one_remark(self):
        said = self.rewritten("""\
void other(int), another(int);
void work(int n) {
  for (int i = 0; i < n; i++) {
    other(i);
    for (int j = 0; j < n; j++) another(j);
  }
}""", OPTIMIZE).stderr
        self.assertEqual(said.count("remark:"), 1)
        self.assertIn("note: further in, the call to 'another'", said)
