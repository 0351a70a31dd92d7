"""Kernels compute what the host would, with its errno, in the caller's floating-point state."""

from tests.harness import build, build_offloaded, kernel_warnings, run
from tests.offload.case import ON_DEVICE, OffloadCase

LIBRARY_MATH = """\
#include <math.h>
#include <stdio.h>
static double a[4000], b[4000], c[4000];
void compute(int n) {
  for (int i = 0; i < n; i++)
    a[i] = i * 0.37;
  for (int i = 0; i < n; i++)
    b[i] = %s;
  for (int i = 0; i < n; i++)
    c[i] = b[i] + 1;
}
int main(void) {
  compute(4000);
  for (int i = 0; i < 4000; i++)
    printf("%%a\\n", b[i]);
}
"""

SPECIAL_VALUES = """\
#include <math.h>
#include <stdio.h>
enum { K = 17, N = K * K };
static REAL x[N], y[N], r[9][N];
void compute(void) {
  for (int i = 0; i < N; i++) {
    r[0][i] = fmax#(x[i], y[i]) + 0;
    r[1][i] = fmin#(x[i], y[i]) + 0;
    r[2][i] = x[i] / y[i];
    r[3][i] = copysign#(x[i], y[i]) * fabs#(y[i]);
    r[4][i] = round#(x[i]);
    r[5][i] = rint#(x[i]);
    r[6][i] = fma#(x[i], y[i], x[i]);
    r[7][i] = sqrt#(x[i]);
    r[8][i] = ceil#(x[i]) + trunc#(y[i]) - floor#(x[i]);
  }
}
int main(void) {
  const double values[K] = {0., -0., 1, -.5, 2.5, 0x1.fffffffffffffp-2, 0x1.fffffep-2, -3e37, 1e300,
                            1e-310, 1e-40, .1, 3, 0x1p52 + 1, INFINITY, -INFINITY, NAN};
  for (int i = 0; i < N; i++)
    x[i] = values[i / K], y[i] = values[i % K];
  compute();
  for (int i = 0; i < 9 * N; i++)
    printf("%a\\n", isnan(r[i / N][i % N]) ? NAN : r[i / N][i % N]);
}
"""

# One element in turn is negative and huge, and at last none is.
ERRNO = """\
#include <errno.h>
#include <math.h>
#include <stdio.h>
enum { N = 67 };
static double a[N][N], b[N][N], c[N][N];
void compute(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      %s
}
int main(void) {
  const int places[] = {0, 9, N - 1, N * N - 1, -1};
  for (int k = 0; k < 5; k++) {
    for (int i = 0; i < N * N; i++)
      a[i / N][i %% N] = i == places[k] ? -1.5e308 : 4, c[i / N][i %% N] = 1;
    errno = EINTR;
    compute(N);
    printf("%%d %%g\\n", errno, b[1][1]);
  }
}
"""

MODES = """\
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>
static double a[600], b[600];
void compute(int n) {
  for (int i = 0; i < n; i++)
    b[i] = a[i] / 3;
}
static void show(void) {
  compute(600);
  printf("%%a %%a\\n", b[0], b[1]);
}
int main(void) {
  a[0] = 1, a[1] = 1e-310;
  show();
  %s;
  show();
  fesetenv(FE_DFL_ENV);
  show();
}
"""

FLAGS = """\
#include <stdio.h>
int raised(void);
static TYPE a[600], b[600];
void compute(int n) {
  for (int i = 0; i < n; i++)
    b[i] = a[i] * a[i];
}
int main(void) {
  a[77] = (TYPE)LARGE;
  compute(599);
  printf("%d %d\\n", raised(), b[77] > 0);
}
"""

FLAG_READER = """\
#include <fenv.h>
int raised(void) { return fetestexcept(FE_ALL_EXCEPT); }
"""


class LibraryMathTest(OffloadCase):
    def test_only_the_loop_with_an_inexact_function_stays_on_the_host(self):
        for call in ("exp(-a[i]) * sin(a[i])", "powf(a[i], 1.7f)", "fmod(a[i], 1e-310)"):
            with self.subTest(call):
                self.assertEqual(self.check_same(LIBRARY_MATH % call, transfers=["auto"]), 2)
                self.assertRegex(self.remarks, "f.c:7:3: .*stays on the host.*--fp=contract")

    def test_exact_functions_on_special_values(self):
        for real, suffix in (("double", ""), ("float", "f")):
            text = SPECIAL_VALUES.replace("REAL", real).replace("#(", suffix + "(")
            with self.subTest(real):
                self.assertEqual(self.check_same(text, transfers=["auto"]), 1)


class ErrnoTest(OffloadCase):
    def check(self, statement, device="cpu", **options):
        return self.check_same(ERRNO % statement, device=device, transfers=["auto"], **options)

    def test_a_call_fails_where_the_original_does(self):
        for statement in ("b[i][j] = sqrt(a[i][j]);",
                          "b[i][j] = sqrtf(a[i][j]);",
                          "b[i][j] = fdim(1e308, a[i][j]);",
                          "b[i][j] = a[i][j] >= 0 ? sqrt(a[i][j]) : 7;",
                          "b[i][j] = a[i][j] < 0 || sqrt(a[i][j]) > 1;",
                          "if (a[i][j] > 0) a[i][j] = sqrt(a[i][j]);",
                          "for (int k = 0; k < n; k++) b[i][j] += sqrt(a[i][k]) * c[k][j];"):
            for device in ("cpu", "gpu"):
                with self.subTest(statement, device=device):
                    self.assertEqual(self.check(statement, device), 5)

    def test_the_checks_are_no_race(self):
        self.check("b[i][j] = sqrt(a[i][j]);", "gpu")
        self.assertEqual(kernel_warnings(self.read("out_f.c"), self.directory / "k.cl"), "")

    def test_errno_stays_where_the_compiler_would_not_set_it(self):
        self.assertEqual(self.check("b[i][j] = sqrt(a[i][j]);", flags=["-fno-math-errno"]), 5)

    def test_an_operand_with_no_sign_needs_no_check(self):
        self.check("b[i][j] = sqrt(a[i][j] * a[i][j] + 1);")
        self.assertNotIn("lw_error", self.read("out_f.c"))

    def test_lanes_beyond_the_edge_set_nothing(self):
        statement = "for (int k = 0; k < n; k++) b[i][j] += sqrt(c[i][k] * c[k][j] - 1);"
        for device in ("cpu", "gpu"):
            self.check(statement, device)

    def test_the_last_of_two_kinds_of_error_counts(self):
        self.check("b[i][j] = j ? fdim(1e308, a[i][j - 1]) : sqrt(a[n - 1 - i][n - 1]);")
        self.assertIn("fails last", self.remarks)


class CallerStateTest(OffloadCase):
    def test_other_modes_keep_the_region_on_the_host(self):
        for change in ("fesetround(FE_UPWARD)", "feenableexcept(FE_OVERFLOW)",
                       "__builtin_ia32_ldmxcsr(0x9f80)", "__builtin_ia32_ldmxcsr(0x1fc0)"):
            with self.subTest(change):
                self.assertEqual(self.check_same(MODES % change, transfers=["auto"]), 2)

    def test_fast_arithmetic_runs_for_a_caller_that_flushes(self):
        text = (MODES % "__builtin_ia32_ldmxcsr(0x9fc0)").replace("1e-310", "2")
        self.assertEqual(self.check_same(text, "--fp=fast", transfers=["auto"]), 3)

    def test_the_flags_are_raised_for_a_program_that_reads_them(self):
        reader = self.write("reader.c", FLAG_READER)
        library = build(self.directory / "libreader.so", "-shared", "-fPIC", reader)
        text = FLAGS.replace("TYPE", "double").replace("LARGE", "1e200")
        for part in (reader, library):
            with self.subTest(part.name):
                self.assertEqual(self.check_same(text, flags=[part], transfers=["auto"]), 0)
                self.assertIn("offloaded as", self.remarks)

    def test_integer_work_is_offloaded_all_the_same_and_its_estimate_raises_nothing(self):
        reader = self.write("reader.c", FLAG_READER)
        text = FLAGS.replace("TYPE", "int").replace("LARGE", "9")
        self.assertEqual(self.check_same(text, flags=[reader], transfers=["auto"]), 1)
        self.write("f.c", text.replace("600", "6000000").replace("599", "599999"))
        self.tool("offload", "f.c", "-o", "out.c", "--")
        self.assertIn("lw_region_estimate", self.read("out.c"))
        program = build_offloaded(self.directory / "estimated", self.directory / "out.c", reader)
        self.assertEqual(run([program], **ON_DEVICE).stdout, "0 1\n")

    def test_a_file_that_reads_the_status_register_is_left_alone(self):
        text = FLAGS.replace("TYPE", "double").replace("LARGE", "1e200").replace(
            "int raised(void);", "int raised(void) { return __builtin_ia32_stmxcsr(); }")
        self.assertEqual(self.check_same(text, transfers=["auto"]), 0)
        self.assertIn("exception flags", self.remarks)
