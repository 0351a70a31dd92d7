"""The base of the tests that watch offloaded programs run."""

import json
import re

from tests import harness
from tests.cli.case import Case

SAMPLES = harness.ROOT / "samples"
ON_DEVICE = {"LOOPWRIGHT_DEVICE": "cpu", "LOOPWRIGHT_FALLBACK": "never"}

# Kernels around a host statement that reads one result and feeds another kernel.
FEEDBACK = """\
#include <stdio.h>
#include <stdlib.h>
static double a[500], b[500], other[500], gain[8];
void compute(int n, int steps) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      a[i] = 0.5 * a[i] + b[i];
    printf("%d %a\\n", t, a[3]);
    gain[t] = rand() % 7;
    for (int i = 0; i < n; i++)
      b[i] = b[i] + gain[t] * a[n - 1 - i];
    for (int i = 0; i < n; i++)
      other[i] = other[i] * 3 + t + i;
  }
}
int main(void) {
  for (int i = 0; i < 500; i++)
    a[i] = b[i] = i % 11;
  compute(400, 3);
  for (int i = 0; i < 500; i += 7)
    printf("%a %a %a\\n", a[i], b[i], other[i]);
  return 0;
}
"""


def layer(name):
    """The variable that puts one of this folder's libraries in front of the driver."""
    return {"LD_PRELOAD": harness.LIBRARIES / f"lib{name}-layer.so"}


def first_region(trace):
    """The commands of the trace's first region, by number."""
    return {each["args"]["command"]: each
            for each in harness.commands(trace) if each["args"]["run"] == 1}


def ancestors(commands):
    """For each command, those that it waits for, directly or not."""
    result = {}
    for number, command in commands.items():
        result[number] = {each for edge in command["args"]["after"]
                          for each in (edge, *result[edge])}
    return result


class OffloadCase(Case):
    def offloaded(self, source, device, *options, always=True):
        """Builds the file with its function `compute` offloaded."""
        self.remarks = self.tool("offload", source, "--function=compute", f"--device={device}",
                                 *["--always"] * always, *options, "-o", "out.c", "--").stderr
        self.assertIn("offloaded as", self.remarks)
        return harness.build_offloaded(self.directory / "offloaded", f"-I{SAMPLES}",
                                       self.directory / "out.c")

    def original_output(self, source, *arguments):
        return harness.run([harness.build(self.directory / "original", source), *arguments]).stdout

    def check_same(self, text, *options, device="cpu", name="f.c", flags=(),
                   transfers=("auto", "copy")):
        """Offloads `compute`, and compares both streams with the original's. Returns how many
        runs of a region went to the device."""
        source = self.write(name, text)
        compiler = "g++" if name.endswith(".cpp") else "gcc"
        self.remarks = self.tool("offload", source, "--function=compute", f"--device={device}",
                                 "--always", *options, "-o", f"out_{name}", "--").stderr
        expected = harness.run([harness.build(self.directory / "original", source, *flags,
                                              compiler=compiler)])
        program = harness.build_offloaded(self.directory / "offloaded",
                                          self.directory / f"out_{name}", *flags, compiler=compiler)
        for mode in transfers:
            trace = self.write("trace.json", "[]")
            result = harness.run([program], **ON_DEVICE, **harness.UNCACHED,
                                 LOOPWRIGHT_TRANSFERS=mode, LOOPWRIGHT_TRACE=trace)
            self.assertEqual((result.stdout, result.stderr), (expected.stdout, expected.stderr),
                             mode)
        return len(set(re.findall(r'"run":(\d+)', trace.read_text())))

    def traced(self, program, *arguments, **variables):
        """Runs with copied buffers. Returns the output and the first region's commands."""
        trace = self.write("trace.json", "[]")
        output = harness.run([program, *arguments], **ON_DEVICE, **harness.UNCACHED, **variables,
                             LOOPWRIGHT_TRANSFERS="copy", LOOPWRIGHT_TRACE=trace).stdout
        return output, first_region(json.loads(trace.read_text()))
