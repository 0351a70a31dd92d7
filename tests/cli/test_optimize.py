"""What `optimize` writes gives the results of the original."""

import re

from tests import harness
from tests.cli.case import Case

PRODUCT = """\
void work(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
"""

CALLER = """\
#include <stdio.h>
static double x[3][90 * 90];
int main(void) {
  for (int at = 0; at < 3 * 8100; at++) x[at / 8100][at % 8100] = at % 13 / 7.0;
  work(3, x[0], x[1], x[2]);
  work(89, x[0], x[1], x[2]);
  work(40, x[1], x[1], x[0]);  // The result overlaps an operand.
  for (int at = 0; at < 2 * 8100; at++) printf("%a\\n", x[at / 8100][at % 8100]);
}
"""

NESTED_VECTORS = """\
#include <cstdio>
#include <vector>
template <class T> using Rows = std::vector<std::vector<T>>;
template <class T> void work(Rows<T> &c, const Rows<T> &a, const Rows<T> &b) {
  for (std::size_t i = 0; i < c.size(); ++i)
    for (std::size_t j = 0; j < b[0].size(); ++j)
      for (std::size_t k = 0; k < b.size(); ++k) c[i][j] += a[i][k] * b[k][j];
}
template <class T> void run() {
  Rows<T> a(33, std::vector<T>(33)), c = a;
  for (int at = 0; at < 33 * 33; at++) a[at / 33][at % 33] = T(at % 11) / 3;
  work(c, a, a);
  for (auto &row : c) for (double value : row) std::printf("%a\\n", value);
}
int main() { run<float>(); run<long>(); }
"""


class OptimizeTest(Case):
    def optimize(self, code, *options, name="f.c"):
        self.write(name, code)
        return self.tool("optimize", name, "--function=work", *options)

    def test_results_are_kept_at_any_size_and_number_of_threads(self):
        expected = self.output_of(PRODUCT + CALLER)
        result = self.optimize(PRODUCT + CALLER, "--cache-kib=4,64")
        self.assertIn("optimized with threads, register tiles", result.stderr)
        source = self.write("new.c", result.stdout)
        for compiler, flags in [("gcc", ["-fopenmp"]), ("gcc", []), ("clang-19", [])]:
            program = harness.build(self.directory / "new", "-O3", "-march=native", *flags, source,
                                    compiler=compiler)
            for threads in (1, 5):
                self.assertEqual(harness.run([program], OMP_NUM_THREADS=threads).stdout, expected)

    def test_a_scalar_has_cells_in_a_strip_that_is_its_whole_tile(self):
        code = """\
void work(int n, double *c, const double *a, const double *b) {
  for (int j = 0; j < n; j++) {
    double sum = a[j] / 3;
    for (int k = n - 2; k > 0; k--) {
      c[j] = b[k * n] + b[j];
      sum += b[j * n + k];
    }
    c[j] -= sum;
  }
}
""" + CALLER
        result = self.optimize(code, "--always", "--vector-bytes=16", "--explain")
        self.assertRegex(result.stderr, r"tile\(j:8\).*unroll-jam\(j\S*:8\)")
        self.assertEqual(self.output_of(result.stdout), self.output_of(code))

    def test_a_pairwise_sum_runs_in_vectors_with_its_square_root(self):
        code = """\
#include <math.h>
void work(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++) {
    double x = 0, y = 0;
    for (int j = 0; j < n; j++) {
      double pull = b[j] / sqrt(1 + a[i] * a[j]);
      x += pull * a[j];
      y += pull * sqrtf((float)a[i] + 2);
    }
    c[i] = x - y;
  }
}
""" + CALLER
        expected = self.output_of(code)
        for width in (16, 32, 64):
            text = self.optimize(code, "--always", f"--vector-bytes={width}").stdout
            self.assertIn(f"lw_f64x{width // 8}_sqrt(", text)
            for compiler, flags in [("gcc", ["-march=native"]), ("gcc", []), ("clang-19", [])]:
                program = harness.build(self.directory / "new", *flags, self.write("new.c", text),
                                        compiler=compiler)
                self.assertEqual(harness.run([program]).stdout, expected)

    def test_rows_and_templates(self):
        result = self.optimize(NESTED_VECTORS, name="f.cpp")
        self.assertEqual(result.stderr.count("register tiles"), 2)
        outputs = [harness.run_threaded(harness.build(
            self.directory / "program", *harness.SANITIZED_OPENMP, self.write("p.cpp", code),
            compiler="g++")) for code in (NESTED_VECTORS, result.stdout)]
        self.assertEqual(*outputs)

    def test_explained_steps_can_be_adjusted_and_replayed(self):
        result = self.optimize(PRODUCT + CALLER, "--explain", "--vector-bytes=32")
        self.assertRegex(result.stderr, r"note: register-tile\(\S+:6,\S+:8\): each value")
        [steps] = re.findall(r"to replay: transform --step '(.*)'", result.stderr)
        replayed = self.tool("transform", "f.c", "--vector-bytes=32", "--step",
                             re.sub(r"k:\d+", "k:7", steps)).stdout
        self.assertIn("k_tile += 7", replayed)
        self.assertEqual(self.output_of(replayed), self.output_of(PRODUCT + CALLER))
