"""Generated code builds without warnings, and `offload` says what it did."""

from tests.cli.case import SCALE, Case
from tests.harness import ROOT, loopwright, run, runtime_flags

SAMPLES = ROOT / "samples"


class WarningTest(Case):
    def assert_builds_cleanly(self, text, *flags):
        source = self.write("generated.c", text)
        for compiler in ("gcc", "clang-19"):
            run([compiler, "-O1", "-Wall", "-Wextra", "-Werror", f"-I{SAMPLES}", *flags, "-c",
                 source, "-o", self.directory / "generated.o"])

    def test_offloaded_samples(self):
        for sample in sorted(SAMPLES.glob("*.c")):
            with self.subTest(sample.name):
                result = loopwright("offload", sample, "--function=compute", "--")
                self.assert_builds_cleanly(result.stdout, *runtime_flags("--cflags"))

    def test_transformed_samples_with_and_without_openmp(self):
        for name, steps in [("matmul", "tile(i:32,j:32,k:32); interchange(j,k); parallel(i.tile)"),
                            ("tutorial", "skew(j,i:1); tile(i:16,j:16)"),
                            ("tutorial", "reverse(j); parallel(j)"),
                            ("nbody", "parallel(i)")]:
            with self.subTest(steps):
                result = loopwright("transform", SAMPLES / f"{name}.c", "--function=compute",
                                    "--step", steps, "--")
                self.assert_builds_cleanly(result.stdout)
                self.assert_builds_cleanly(result.stdout, "-fopenmp")


class RemarkTest(Case):
    def offload(self, text, *options):
        self.write("f.c", text)
        return self.tool("offload", "f.c", *options)

    def test_an_offloaded_nest(self):
        self.assertEqual(self.offload(SCALE, "--always").stderr,
                         "f.c:3:3: remark: offloaded as 1 kernel [loopwright-offload]\n")

    def test_a_serial_loop_is_left_alone_unless_asked(self):
        text = "int a[99];\nvoid f(void) { for (int i = 1; i < 99; i++) a[i] += a[i - 1]; }\n"
        result = self.offload(text)
        self.assertEqual(result.stdout, text)
        self.assertIn("f.c:2:16: remark: this loop stays on the host", result.stderr)
        self.assertIn("lw_launch(", self.offload(text, "--always").stdout)

    def test_always_does_not_offload_an_unknown_call(self):
        text = "void g(int);" + SCALE.replace("a[j][i] *= 2", "g(j)")
        result = self.offload(text, "--always")
        self.assertEqual(result.stdout, text)
        self.assertRegex(result.stderr, "stays on the host: .*'g'")

    def test_library_math_gets_a_note(self):
        text = "#include <math.h>\n" + SCALE.replace("*= 2", "= exp(a[j][i])")
        self.assertIn("the device's 'exp' may differ", self.offload(text, "--always").stderr)

    def test_only_contract_lets_kernels_fuse(self):
        self.assertIn("FP_CONTRACT OFF", self.offload(SCALE, "--always").stdout)
        self.assertNotIn("FP_CONTRACT OFF", self.offload(SCALE, "--always", "--fp=contract").stdout)
