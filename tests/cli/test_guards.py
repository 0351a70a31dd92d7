"""Rewritten code falls back on the original loops when it has to."""

from tests.cli.case import Case
from tests.harness import build_offloaded, commands, run, run_on_device

# The argument is how many elements `to` lies past `from`. The arrays have 36 elements each.
SHIFT = """\
#include <stdio.h>
#include <stdlib.h>
void shift(int n, int *to, const int *from) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      to[i * n + j] = from[i * n + j] + 1;
}
int main(int argc, char **argv) {
  static int memory[108];
  for (int call = 1; call < argc; call++)
    shift(6, memory + 36 + atoi(argv[call]), memory + 36);
  for (int at = 0; at < 108; at++)
    printf("%d ", memory[at]);
}
"""
OVERLAPPING = [-35, -1, 0, 1, 5, 35]
APART = [-36, 36]


def shifted(*distances):
    memory = [0] * 108
    for distance in distances:
        for at in range(36, 72):
            memory[at + distance] = memory[at] + 1
    return "".join(f"{value} " for value in memory)


class GuardTest(Case):
    def offloaded(self, *options):
        self.write("f.c", SHIFT)
        self.tool("offload", "f.c", "--function=shift", "-o", "out.c", *options)
        return build_offloaded(self.directory / "program", self.directory / "out.c")

    def test_reordered_loops_are_right_at_any_overlap(self):
        self.output_of(self.transform(SHIFT, "interchange(i,j)", "reverse(i)").stdout)
        for distance in OVERLAPPING + APART:
            result = run([self.directory / "program", distance], ASAN_OPTIONS="detect_leaks=0")
            self.assertEqual(result.stdout, shifted(distance), distance)

    def test_kernels_run_only_on_memory_that_is_apart(self):
        program = self.offloaded("--always")
        for distance in OVERLAPPING + APART:
            output, trace = run_on_device(program, distance)
            self.assertEqual(output, shifted(distance), distance)
            self.assertEqual(len(commands(trace, "kernel")), int(distance in APART), distance)

    def test_little_work_stays_on_the_host(self):
        output, trace = run_on_device(self.offloaded(), 36)
        self.assertEqual((output, commands(trace)), (shifted(36), []))

    def test_with_no_platform_it_warns_once_or_stops(self):
        program = self.offloaded("--always")
        vendors = self.directory / "vendors"
        vendors.mkdir()
        no_platform = {"OCL_ICD_VENDORS": vendors, "OCL_ICD_FILENAMES": ""}
        result = run([program, 36, -36, 36], **no_platform)
        self.assertEqual(result.stdout, shifted(36, -36, 36))
        self.assertRegex(result.stderr,
                         r"\Aloopwright: warning: f.c:4: running on the host: .*\n\Z")
        result = run([program, 36], status=1, LOOPWRIGHT_FALLBACK="never", **no_platform)
        self.assertIn("LOOPWRIGHT_FALLBACK is 'never'", result.stderr)
