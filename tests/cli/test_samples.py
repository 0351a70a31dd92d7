"""Every sample gives the original's digest when optimized and on a device."""

from tests.cli.case import Case
from tests.harness import SANITIZED_OPENMP, build, commands, run, run_on_device, run_threaded
from tests.offload.case import SAMPLES, OffloadCase

# A prime, so that every tile and vector has a remainder.
SIZE = 37


class SampleCase(OffloadCase):
    def check_digests(self, device):
        samples = sorted(SAMPLES.glob("*.c"))
        self.assertGreaterEqual(len(samples), 12)
        for sample in samples:
            with self.subTest(sample.name):
                expected = self.original_output(sample, SIZE)
                self.assertRegex(expected, "^digest [0-9a-f]{16}\n")
                program = self.offloaded(sample, device)
                for transfers in ("auto", "copy"):
                    actual, trace = run_on_device(program, SIZE, transfers=transfers)
                    self.assertEqual(actual, expected, transfers)
                    self.assertTrue(commands(trace, "kernel"), transfers)


class OptimizedSampleTest(Case):
    def test_digests(self):
        for sample in sorted(SAMPLES.glob("*.c")):
            with self.subTest(sample.name):
                expected = run([build(self.directory / "original", sample), SIZE]).stdout
                result = self.tool("optimize", sample, "--function=compute", "--always",
                                   "--cache-kib=1,8", "-o", "out.c", "--")
                self.assertIn("remark: optimized", result.stderr)
                program = build(self.directory / "optimized", f"-I{SAMPLES}", "-O0",
                                *SANITIZED_OPENMP, self.directory / "out.c")
                self.assertEqual(run_threaded(program, SIZE), expected)


class CpuSampleTest(SampleCase):
    def test_digests(self):
        self.check_digests("cpu")


class GpuSampleTest(SampleCase):
    def test_digests(self):
        self.check_digests("gpu")
