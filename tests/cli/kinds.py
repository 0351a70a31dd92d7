"""The base of the tests that take a table of programs through `transform` and `offload`."""

from collections import namedtuple

from tests import harness
from tests.cli.case import Case

# `code` is a whole program that prints its results, with the loops under test in `work`.
# `steps` must be legal there. `offloads` says whether `offload --always` must take something.
Kept = namedtuple("Kept", "code steps offloads", defaults=[True])
# `transform` must refuse the steps with a message that holds `reason`.
Refused = namedtuple("Refused", "code steps reason")


class KindsCase(Case):
    suffix, compiler, standard = ".c", "gcc", "-std=c11"

    def rewrite(self, command, code, *options, status=0):
        self.write("f" + self.suffix, code)
        return self.tool(command, "f" + self.suffix, "--function=work", *options, "--",
                         self.standard, status=status)

    def printed_by(self, code):
        source = self.write("program" + self.suffix, code)
        return harness.run_threaded(
            harness.build(self.directory / "program", self.standard, *harness.SANITIZED_OPENMP,
                          "-O0", source, compiler=self.compiler))

    def check_offloaded(self, code, expected):
        result = self.rewrite("offload", code, "--always", "--device=cpu")
        self.assertIn("offloaded as", result.stderr)
        source = self.write("offloaded" + self.suffix, result.stdout)
        program = harness.build_offloaded(self.directory / "offloaded", self.standard, "-O0",
                                          source, compiler=self.compiler)
        output, trace = harness.run_on_device(program)
        self.assertEqual(output, expected)
        self.assertTrue(harness.commands(trace, "kernel"), "no kernel ran")

    def check_kept(self, table):
        for name, (code, steps, offloads) in table.items():
            with self.subTest(name):
                expected = self.printed_by(code)
                self.assertTrue(expected, "the program prints nothing")
                transformed = self.rewrite("transform", code, "--step", steps).stdout
                self.assertNotEqual(transformed, code)
                self.assertEqual(self.printed_by(transformed), expected)
                if offloads:
                    self.check_offloaded(code, expected)

    def check_refused(self, table):
        for name, (code, steps, reason) in table.items():
            with self.subTest(name):
                self.assertIn(reason,
                              self.rewrite("transform", code, "--step", steps, status=1).stderr)
