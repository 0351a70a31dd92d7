"""The base of the tests that take a table of programs through `transform` and `offload`."""

from collections import namedtuple

from tests import harness
from tests.cli.case import Case

# `code` is a whole program that prints its results, with the loops under test in `work`.
# `steps` must be legal there. `offloads` says whether `offload --always` must take something.
Kept = namedtuple("Kept", "code steps offloads", defaults=[True])


class KindsCase(Case):
    suffix, compiler, standard = ".c", "gcc", "-std=c11"

    def rewrite(self, command, code, *options):
        self.write("f" + self.suffix, code)
        return self.tool(command, "f" + self.suffix, "--function=work", *options, "--",
                         self.standard)

    def printed_by(self, code):
        source = self.write("program" + self.suffix, code)
        return harness.run_threaded(
            harness.build(self.directory / "program", self.standard, *harness.SANITIZED_OPENMP,
                          "-O0", source, compiler=self.compiler))

    def run_offloaded(self, code, *flags):
        """Returns what the program prints, and the kernels that it ran."""
        source = self.write("offloaded" + self.suffix, code)
        program = harness.build_offloaded(self.directory / "offloaded", self.standard, *flags,
                                          source, compiler=self.compiler)
        output, trace = harness.run_on_device(program)
        return output, harness.commands(trace, "kernel")

    def check_offloaded(self, code, expected):
        result = self.rewrite("offload", code, "--always", "--device=cpu")
        self.assertIn("offloaded as", result.stderr)
        output, kernels = self.run_offloaded(result.stdout, "-O0")
        self.assertEqual(output, expected)
        self.assertTrue(kernels, "no kernel ran")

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
