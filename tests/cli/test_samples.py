"""Every sample gives the original's digest when optimized and on a device, where its commands are
ordered by events."""

from tests.cli.case import Case
from tests.harness import (ROOT, SANITIZED_OPENMP, build, build_offloaded, commands, run,
                           run_on_device, run_threaded)

SAMPLES = ROOT / "samples"
# A prime, so that every tile and vector has a remainder.
SIZE = 37


def ancestors(trace):
    """For each command of the first region, the commands that it waits for, directly or not."""
    result = {}
    for command in commands(trace):
        if command["args"]["run"] == 1:
            result[command["args"]["command"]] = {
                each for edge in command["args"]["after"] for each in (edge, *result[edge])}
    return result


def numbers(trace, kind):
    return [each["args"]["command"] for each in commands(trace, kind) if each["args"]["run"] == 1]


class SampleCase(Case):
    def offloaded(self, sample, device):
        self.tool("offload", sample, "--function=compute", "--always", f"--device={device}",
                  "-o", "out.c", "--")
        return build_offloaded(self.directory / "offloaded", f"-I{SAMPLES}",
                               self.directory / "out.c")

    def check_digests(self, device):
        samples = sorted(SAMPLES.glob("*.c"))
        self.assertGreaterEqual(len(samples), 12)
        for sample in samples:
            with self.subTest(sample.name):
                expected = run([build(self.directory / "original", sample), SIZE]).stdout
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

    def test_a_time_loop_is_one_chain_of_events_from_uploads_to_downloads(self):
        program = self.offloaded(SAMPLES / "heat2d.c", "gpu")
        _, trace = run_on_device(program, SIZE, transfers="copy")
        uploads, launches, downloads = (numbers(trace, kind)
                                        for kind in ("upload", "kernel", "download"))
        waits = ancestors(trace)
        self.assertEqual((len(uploads), len(launches), len(downloads)), (2, 2 * (SIZE // 8 + 1), 2))
        for at, launch in enumerate(launches):
            self.assertEqual(waits[launch], {*uploads, *launches[:at]})
        self.assertEqual([waits[each] for each in uploads], [set(), set()])
        # One array is final a launch before the other.
        self.assertCountEqual([waits[each] & set(launches) for each in downloads],
                              [set(launches[:-1]), set(launches)])
        edges = sum(len(each["args"]["after"]) for each in commands(trace))
        self.assertEqual(sum(event["ph"] == "s" for event in trace), edges)
