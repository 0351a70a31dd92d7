"""Real but unusual code keeps its result."""

from tests.cli.case import Case
from tests.harness import build_offloaded, run_on_device

PROGRAM = """\
#include <stdio.h>
double A[40][40], B[40][40], C[40][40], total;
long wide[40];
int small[40];
%s
int main(void) {
  for (int i = 0; i < 40; i++) {
    small[i] = i * 79;
    for (int j = 0; j < 40; j++)
      B[i][j] = (i * 5 + j * 3) %% 7 - 3, C[i][j] = (i + j * 11) %% 5 - 2;
  }
  work(37);
  work(3);
  for (int i = 0; i < 40; i++) {
    printf("%%ld %%d", wide[i], small[i]);
    for (int j = 0; j < 40; j++)
      printf(" %%g", A[i][j]);
  }
  printf("%%g", total);
}
"""

INTERCHANGED = {
    "an if with no else between the loops": """
        for (int i = 0; i < n; i++)
          if (i % 2 == 0)
            for (int j = 0; j < n; j++)
              A[i][j] += 1;
        total += 1;""",
    "code after the nest on a line that ends in a comment": """
        for (int i = 0; i < n; i++) {
          wide[i] = 0;
          for (int j = 0; j < n; j++) {
            wide[i] += j; // accumulate
          }
        } total += 1;""",
    "an else after a nest that ends in an if": """
        #define FOR(v, m) for (int v = 0; v < (m); v++)
        if (n > 5)
          FOR(i, n) { FOR(j, n) { if (B[i][j] > 0) A[i][j] += i; } }
        else
          total += 1;""",
    "a counter that is read only in a type": """
        int i, j = 0;
        for (i = 0; i < n; i++)
          for (j = i; j < 39; j++)
            A[i][j] += i;
        double (*rows)[j] = (void *)A;
        total += sizeof *rows;""",
    "a live counter whose loop is not reached": """
        int i, j = -7;
        for (i = 3; i < n; i++)
          for (j = 0; j < 9; j++)
            A[i][j] += i;
        total = total * 1000 + i * 10 + j;""",
}

# Each is a region of its own, so that none hides a fault in another.
OFFLOADED = [
    "for (int i = 0; i < n; i++) wide[i] += small[i] * small[i % 2];",
    "for (int i = 0; i < n; i++) wide[i] ^= (small[i] & 1 ? 3L : 2L) << (i + 20);",
    "for (int i = 0; i < n; i++) wide[i] += -100L * 100000000L;",
    "for (int i = 0; i < n; i++) A[0][i] += B[1][39 - small[i] % 40];",
    """for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)
         A[i][j] += B[i][k] * C[k][j] + (C[k][j] > 0 ? B[i][k] : 0);""",
    """for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) {
         double via = B[i][k] + C[k][j];
         if (via < A[i][j]) A[i][j] = via;
       }""",
]


def program(body):
    return PROGRAM % ("void work(int n) {" + body + "\n}")


class UnusualCodeTest(Case):
    def test_interchange_keeps_the_result(self):
        for name, body in INTERCHANGED.items():
            with self.subTest(name):
                self.write("f.c", program(body))
                result = self.tool("transform", "f.c", "--function=work", "--step=interchange(i,j)")
                self.assertEqual(self.output_of(result.stdout), self.output_of(program(body)))

    def test_offload_keeps_the_result(self):
        text = program("".join("{" + nest + "}\n" for nest in OFFLOADED))
        self.write("f.c", text)
        remarks = self.tool("offload", "f.c", "--function=work", "--always", "--device=cpu",
                            "-o", "out.c").stderr
        self.assertEqual(remarks.count("offloaded as"), len(OFFLOADED))
        self.assertEqual(self.read("out.c").count("double B_packed_["), 2, "register tiles")
        offloaded = build_offloaded(self.directory / "offloaded", self.directory / "out.c")
        self.assertEqual(run_on_device(offloaded)[0], self.output_of(text))
