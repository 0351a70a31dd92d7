"""The base of the tests in which a rewritten program must do just what its original does."""

from tests import harness
from tests.cli.case import Case

OPTIMIZE = ("optimize", "--always")
OFFLOAD = ("offload", "--always", "--device=cpu")

SHOW = """\
#include <stdio.h>
static void show(const void *data, unsigned long bytes) {
  unsigned hash = 1;
  unsigned long at;
  for (at = 0; at < bytes; at++) hash = hash * 31 + ((const unsigned char *)data)[at];
  printf("%08x\\n", hash);
}
#define SHOW(object) show(&object, sizeof object)
"""

# Calls the `work` that is put in at several sizes, and prints all that it may have changed.
WITH_STATE = """\
#include <errno.h>
#include <fenv.h>
#include <math.h>
#define N 20011
static double a[N], b[N], c[N], result;
static int k[N];
%s
int main(void) {
  for (int at = 0; at < N; at++) a[at] = at %% 7, b[at] = 1 + at %% 5, k[at] = at * 37 %% 64;
  for (int n = 1; n <= N; n = n * 140 + 1) {
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_UNDERFLOW);
    work(n);
    printf("errno %%d, flags %%d\\n", errno, fetestexcept(FE_ALL_EXCEPT));
    SHOW(c), SHOW(k), SHOW(result);
  }
}
"""


def steps(text):
    return ("transform", "--step", text)


class PromiseCase(Case):
    """The loops under test are in `work`, and every program can use SHOW."""

    def rewritten(self, code, command, flags=(), suffix=".c", status=0):
        self.write("f" + suffix, SHOW + code)
        return self.tool(*command, "f" + suffix, "--function=work", "--", *flags, status=status)

    def behaviour(self, text, suffix, flags, compiler):
        source = self.write("program" + suffix, text)
        compiler = compiler or ("gcc" if suffix == ".c" else "g++")
        build = harness.build_offloaded if "loopwright/runtime.h" in text else harness.build
        program = build(self.directory / "program", "-O2", "-fopenmp", "-w", *flags, source,
                        compiler=compiler)
        done = harness.run([program], status=None, OMP_NUM_THREADS=3, OMP_WAIT_POLICY="passive",
                           **harness.UNCACHED)
        return done.stdout, done.returncode

    def assert_same(self, code, *commands, flags=(), built_with=(), suffix=".c", compiler=None):
        """Each command must rewrite `work`. Returns the text of the last."""
        options = suffix, [*flags, *built_with], compiler
        expected = self.behaviour(SHOW + code, *options)
        self.assertTrue(expected[0], "the original prints nothing")
        text = ""
        for command in commands:
            with self.subTest(command):
                result = self.rewritten(code, command, flags, suffix)
                self.assertNotEqual(result.stdout, SHOW + code, result.stderr)
                text = result.stdout
                self.assertEqual(self.behaviour(text, *options), expected)
        return text

    def assert_left(self, code, reason, *commands, flags=(), suffix=".c"):
        for command in commands or [OPTIMIZE]:
            with self.subTest(command):
                refuses = command[0] == "transform"
                result = self.rewritten(code, command, flags, suffix, status=int(refuses))
                self.assertIn(reason, result.stderr)
                self.assertEqual(result.stdout, "" if refuses else SHOW + code)

    def assert_fails_to_compile(self, code, command, *built_with, suffix=".c"):
        source = self.write("program" + suffix, self.rewritten(code, command, (), suffix).stdout)
        compile = ["gcc", "-fsyntax-only", *harness.runtime_flags("--cflags"), source]
        harness.run(compile)
        self.assertIn("negative", harness.run([*compile, *built_with], status=1).stderr)
