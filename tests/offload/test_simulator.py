"""What Oclgrind sees in the kernels: no race, no undefined value, and few loads."""

import re
import shutil

from tests.harness import run
from tests.offload.case import FEEDBACK, SAMPLES, OffloadCase

SIZE = 19
# Oclgrind interprets every instruction. The samples' further calls are for their timer, and further
# channels of the convolution only repeat a loop.
SMALLER = {"sample.h": ("SAMPLE_CALLS", 1), "convolution.c": ("CHANNELS", 6)}

PRODUCT = """\
#include <stdio.h>
static float a[128][128], b[128][128], c[128][128];
void compute(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}
int main(void) {
  for (int i = 0; i < 128 * 128; i++) {
    a[i / 128][i % 128] = i % 7;
    b[i / 128][i % 128] = i % 5;
  }
  compute(128);
  for (int i = 0; i < 128; i++)
    printf("%a\\n", c[i][i * 37 % 128]);
  return 0;
}
"""

# The values are small integers, so that every order of the sums gives the same bits.
SUMS = """\
#include <stdio.h>
static double a[5][700], rows[5];
static int counts[3000];
double compute(int n, int m) {
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < m; j++)
      rows[i] += a[i][j];
  double total = 1;
  for (int i = 0; i < n; i++)
    total += counts[i];
  return total;
}
int main(void) {
  for (int i = 0; i < 3000; i++)
    a[i % 5][i % 700] = counts[i] = i % 13 - 4;
  const int sizes[] = {0, 1, 129, 700};
  for (int k = 0; k < 4; k++) {
    double total = compute(4 * sizes[k], sizes[k]);
    printf("%g %g %g\\n", total, rows[0], rows[4]);
  }
  return 0;
}
"""


class SimulatorTest(OffloadCase):
    def simulated(self, program, *arguments,
                  options=("--data-races", "--uninitialized", "--check-api")):
        """Returns the output, and fails if Oclgrind logs anything."""
        log = self.write("oclgrind.log", "")
        result = run(["oclgrind", *options, "--max-errors", 3, "--log", log, program, *arguments],
                     LOOPWRIGHT_FALLBACK="never")
        self.assertEqual(log.read_text(), "")
        return result.stdout

    def test_samples(self):
        shutil.copytree(SAMPLES, self.directory / "samples")
        for name, (macro, value) in SMALLER.items():
            text, count = re.subn(rf"#define {macro} \d+", f"#define {macro} {value}",
                                  self.read(f"samples/{name}"))
            self.assertEqual(count, 1, macro)
            self.write(f"samples/{name}", text)
        # The offloaded text is built here, and looks beside itself first.
        shutil.copy(self.directory / "samples/sample.h", self.directory)
        for sample in sorted(self.directory.glob("samples/*.c")):
            expected = self.original_output(sample, SIZE)
            for device in ("cpu", "gpu"):
                with self.subTest(sample.name, device=device):
                    self.assertEqual(self.simulated(self.offloaded(sample, device), SIZE),
                                     expected)

    def test_host_tasks(self):
        source = self.write("f.c", FEEDBACK)
        self.assertEqual(self.simulated(self.offloaded(source, "gpu")),
                         self.original_output(source))

    def test_sums_are_trees_only_where_they_may_be_reordered(self):
        source = self.write("f.c", SUMS)
        self.offloaded(source, "gpu")
        self.assertNotIn("barrier(", self.read("out.c"))
        program = self.offloaded(source, "gpu", "--fp=fast")
        self.assertIn("barrier(", self.read("out.c"))
        self.assertEqual(self.simulated(program), self.original_output(source))

    def test_a_product_loads_far_less_than_one_work_item_for_each_element_would(self):
        source = self.write("f.c", PRODUCT)
        output = self.simulated(self.offloaded(source, "gpu"), options=["--inst-counts"])
        self.assertTrue(output.endswith(self.original_output(source)))
        loads = sum(int(count.replace(",", ""))
                    for count in re.findall(r"([\d,]+) - load global", output))
        self.assertGreaterEqual(loads, 2 * 128 ** 2)
        self.assertLessEqual(16 * loads, 2 * 128 ** 3)
