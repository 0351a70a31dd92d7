"""The steps that join, split, copy, vectorise and pack loops."""

from string import Template

from tests.cli.kinds import Kept, KindsCase

PROGRAM = Template("""\
#include <stdio.h>
static int a[40][40], b[40][40], c[40][40];

void work(int n) {
$code
}

int main(void) {
  for (int n = 0; n < 39; n += n < 3 ? 1 : 17) {
    for (int at = 0; at < 1600; at++) {
      a[at / 40][at % 40] = at * 7 % 31;
      b[at / 40][at % 40] = at * 5 % 17 - 3;
    }
    work(n);
    for (int at = 0; at < 1600; at++)
      printf("%d %d %d\\n", a[at / 40][at % 40], b[at / 40][at % 40], c[at / 40][at % 40]);
  }
  return 0;
}
""")


def kept(code, steps):
    """The code starts at line 5."""
    return Kept(PROGRAM.substitute(code=code.strip("\n")), steps, False)


TWO_PASSES = """
  for (int i = 0; i < n; i++) a[0][i] = b[0][i] + 1;
  for (int j = 0; j < n - 1; j++) c[0][j] = a[0][j + 1] * 2;"""

SAME_NAMES = """
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i][j] += b[i][j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) c[i][j] = a[i][j] * 2;"""

PRODUCT = """
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int sum = 0;
      for (int k = 0; k < n; k++) sum += a[i][k] * b[j][k];
      c[i][j] = sum;
    }"""

UPDATE = """
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[j][k];"""

SWEEP = """
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) a[i][j] = (a[i - 1][j + 1] + a[i][j - 1]) % 99;"""


class RestructuringTest(KindsCase):
    def test_fusion(self):
        self.check_kept({
            "shifted first": kept(TWO_PASSES, "shift(j:1); fuse(i,j)"),
            "shifted afterwards": kept(TWO_PASSES, "fuse(i,j); shift(j:1)"),
            "two levels, then tiled": kept(SAME_NAMES, "fuse(i,i); fuse(j,j); tile(i@5:4,j@6:4)"),
            "counters that are shared and crossed": kept("""
  int i, j = -1;
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) a[i][j] += 1;
  for (j = 0; j < n; j++)
    for (i = 0; i < n; i++) b[j][i] += a[j][i];
  c[0][0] = i * 100 + j;""", "fuse(i@6,j@8)"),
            "loops that run opposite ways": kept("""
  for (int i = 0; i < n; i++) a[0][i] += 1;
  for (int j = n; j > 0; j--) b[0][j] += b[0][j + 1];""", "fuse(i,j)"),
        })

    def test_distribution(self):
        self.check_kept({
            "through a perfect nest, with one piece in parallel": kept("""
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n; j++) {
      a[i][j] += a[i - 1][j];
      b[i][j] = a[i][j] * 2;
    }""", "distribute(i); parallel(i@S2)"),
            "apart from a scalar": kept("""
  for (int i = 0; i < n; i++) {
    int t = a[0][i] * 3;
    b[0][i] = t + 1;
  }""", "distribute(i)"),
        })

    def test_unrolling(self):
        self.check_kept({
            "around a scalar sum": kept(PRODUCT, "unroll-jam(i:4)"),
            "twice, in parallel": kept(UPDATE, "unroll-jam(i:2); unroll-jam(j:3); parallel(i)"),
            "skewed rows": kept(SWEEP, "skew(j,i:2); unroll-jam(i:4)"),
        })

    def test_vectors_and_copies(self):
        self.check_kept({
            "vectors through an inner loop": kept(PRODUCT, "vectorize(j)"),
            "a transposed copy of a tile": kept(
                UPDATE, "tile(j:8,k:5); interchange(j,k); pack(b,k.tile); vectorize(j:4)"),
            "a copy of unbounded size that threads share": kept(
                UPDATE, "tile(k:8); interchange(i,k.tile); pack(b,k.tile); parallel(i)"),
            "registers": kept(
                PRODUCT, "tile(i:9,j:16); parallel(j.tile); register-tile(i:3,j:8)"),
            "cells for a strip that is the whole of its tile": kept(
                PRODUCT, "outline(5); tile(i:4); parallel(i.tile); unroll-jam(i:4)"),
            "a last vector that overlaps, but not in an update": kept("""
  for (int i = 0; i < n; i++) c[0][i] = a[0][i] + b[0][i + 1];
  for (int j = 0; j < n; j++) a[1][j] += b[0][j];""", "vectorize(i:8); vectorize(j:8)"),
            "a declaration that also advances an index": kept("""
  int walk = 0;
  for (int i = 0; i < n; i++) {
    int got = a[1][walk++];
    b[0][i] += got;
    c[0][i] = b[0][i] + 1;
  }
  c[1][0] = walk;""", "distribute(i)"),
            "a wavefront of points": kept(SWEEP, "skew(j,i:1); wavefront(i,j); parallel(i)"),
        })
