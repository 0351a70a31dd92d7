"""The base of the tests that run the command from Python, and the inputs that several use."""

import tempfile
import unittest
from pathlib import Path

from tests import harness

SKEWED = """\
double a[100][100];
void blur(void) {
  for (int i = 1; i < 100; i++)
    for (int j = 0; j < 99; j++)
      a[i][j] = a[i - 1][j + 1];
}
"""

SCALE = """\
double a[100][100];
void scale(void) {
  for (int i = 0; i < 100; i++)
    for (int j = 0; j < 50; j++)
      a[j][i] *= 2;
}
"""


class Case(unittest.TestCase):
    """Each test works in an empty directory."""

    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="loopwright-cli-")
        self.addCleanup(scratch.cleanup)
        self.directory = Path(scratch.name)

    def write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def read(self, name):
        return (self.directory / name).read_bytes().decode()

    def files(self):
        return {str(path.relative_to(self.directory)): path.read_bytes()
                for path in self.directory.rglob("*") if path.is_file()}

    def tool(self, *arguments, status=0):
        return harness.loopwright(*arguments, directory=self.directory, status=status)

    def transform(self, text, *steps):
        self.write("f.c", text)
        return self.tool("transform", "f.c", *harness.step_options(steps))

    def output_of(self, text, *flags):
        """What the program prints when built with OpenMP and sanitizers."""
        source = self.write("program.c", text)
        return harness.run_threaded(
            harness.build(self.directory / "program", *harness.SANITIZED_OPENMP, *flags, source))
