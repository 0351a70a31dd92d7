"""The base of the tests that build small projects through the launcher."""

from tests import harness
from tests.cli.case import Case

PRODUCT = """\
void product(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
"""

USE_OF_PRODUCT = """\
#include <stdio.h>
enum { N = 150 };
static double a[N * N], b[N * N], c[N * N];
static double checksum(void) {
  double sum = 0;
  int i;
  for (i = 0; i < N * N; i++) {
    a[i] = 1.0 / (i + 1);
    b[i] = i % 7;
    c[i] = 0;
  }
  product(N, a, b, c);
  for (i = 0; i < N * N; i++)
    sum += c[i];
  return sum;
}
"""

PRINTING_MAIN = 'int main(void) { printf("%a\\n", checksum()); return 0; }\n'


class LaunchCase(Case):

    def shell(self, line, status=0, **variables):
        """`loopwright` is on the PATH, and has a cache of this test's own."""
        variables.setdefault("LOOPWRIGHT_CACHE", self.directory / ".cache")
        return harness.run(["bash", "-ec", f'PATH="{harness.BINARY.parent}:$PATH"; {line}'],
                           self.directory, status, OMP_NUM_THREADS=3, **variables)

    def both(self, command, then="./a.out", options=""):
        """Runs the compiler's command and `then`, plainly and through the launcher. Gives what the
        second prints, which must be what the first does."""
        plain = self.shell(f"{command}; {then}")
        launched = self.shell(f"loopwright launch {options} {command}; {then}")
        self.assertEqual(launched.stderr, plain.stderr)
        self.assertEqual(launched.stdout, plain.stdout)
        return launched.stdout

    def rewritten_in(self, path="a.out"):
        """The names of the generated functions in an object or a program."""
        return " ".join(word for word in self.shell(f"nm '{path}'").stdout.split()
                        if "_line" in word)
