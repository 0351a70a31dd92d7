"""What any installation must be able to do."""

import shlex
import shutil

from tests import harness
from tests.cli.case import SCALE, Case
from tests.harness import run

SIZE = 40


class InstallationCase(Case):
    def check_installation(self, prefix):
        """Uses nothing but the files under `prefix`, and the system's compilers."""
        tool = prefix / "bin/loopwright"
        samples = prefix / "share/doc/loopwright/samples"
        original = harness.build(self.directory / "original", samples / "matmul.c")
        expected = run([original, SIZE]).stdout

        generated = self.directory / "offloaded.c"
        run([tool, "offload", samples / "matmul.c", "--function=compute", "--always", "-o",
             generated])
        configured = run([tool, "config", "--cflags", "--libs"]).stdout
        self.assertIn(str(prefix), configured)
        packaged = run(["pkg-config", "--cflags", "--libs", "loopwright"],
                       PKG_CONFIG_PATH=prefix / "lib/pkgconfig").stdout
        for flags in (configured, packaged):
            self.check_runs_on_device(
                harness.build(self.directory / "offloaded", f"-I{samples}", generated,
                              *shlex.split(flags)), expected)

        shutil.copytree(samples, self.directory / "project", dirs_exist_ok=True)
        self.write("project/CMakeLists.txt", """\
cmake_minimum_required(VERSION 3.20)
project(Sample C)
find_package(Loopwright 0.1 REQUIRED)
add_executable(app)
loopwright_offload(app SOURCES matmul.c FUNCTION compute OPTIONS --always)
target_link_libraries(app m)
""")
        shutil.rmtree(self.directory / "build", ignore_errors=True)
        self.configure(prefix)
        self.make()
        self.check_runs_on_device(self.directory / "build/app", expected)

        warnings = run(["clang-tidy-19", "-load", prefix / "lib/loopwright-tidy.so",
                        "-checks=-*,loopwright-*", self.write("f.c", SCALE.replace("100", "2000")
                                                              .replace("50", "2000")), "--"]).stdout
        self.assertIn("[loopwright-interchange]", warnings)
        self.assertIn("loopwright transform", run(["man", "-M", prefix / "share/man", "loopwright"],
                                                  MANWIDTH=100).stdout)

    def check_runs_on_device(self, program, expected):
        output, trace = harness.run_on_device(program, SIZE)
        self.assertEqual(output, expected)
        self.assertTrue(harness.commands(trace, "kernel"))

    def configure(self, prefix, *options, generator="Ninja", status=0):
        return run(["cmake", "-G", generator, "-S", "project", "-B", "build",
                    f"-DCMAKE_PREFIX_PATH={prefix}", *options], self.directory, status)

    def make(self):
        result = run(["cmake", "--build", "build"], self.directory)
        return result.stdout + result.stderr
