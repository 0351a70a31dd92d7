"""Whole projects: many files, their databases, their dialects and the text that they hold."""

import json
import re
from pathlib import Path

from tests import harness
from tests.cli.case import Case

LAGGED = """\
#include "size.h"
int a[SIZE];
void NAME(void) {
  for (int i = 9; i < SIZE; i++) a[i] = a[i - LAG] + 1;
}
"""

C89 = """\
void work(double *a, const double *b, int n, int m, unsigned *weights) {
  int i, j;
  unsigned sum = 0;
  double t;
  for (i = 0; i < n; i++)
    for (j = 0; j < m; j++) {
      t = b[j * n + i];
      a[i * m + j] = t * t;
      sum += weights[j];
    }
  weights[0] = sum + i;
}
"""

# With LATER, code that is valid only for the proved arguments must not be instantiated.
CPP11 = """\
template <class T, int Scale> void work(T *a, const T *b, int n, int m) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * m + j] = b[j * n + i] * Scale;
}
template void work<float, 2>(float *, const float *, int, int);
#ifdef LATER
struct Number { Number operator*(int) const; };
template void work<Number, 2>(Number *, const Number *, int, int);
#endif
"""

QUOTES = r"""int printf(const char *, ...);
int a[300], b[300];
void work(void) {
  for (int é = 0; é < 20; é++)  // "quoted" */
    a[é + '"'] = b[é + '\\' /* %s \ */] + (int)sizeof "*/\"" + é;
}
int main(void) {
  work();
  printf("%d\n", a['"' + 3]);
}
"""


class ManyFilesTest(Case):
    """File number n has the lag n, so each result shows whose flags it was given."""

    def setUp(self):
        super().setUp()
        self.write("my headers/size.h", "#define SIZE 99\n")
        self.write("build/flags.rsp", '-I"../my headers" -DLAG=2\n')
        self.names = [f"my sources/f {lag}.c" for lag in range(3)]
        for lag, name in enumerate(self.names):
            self.write(name, LAGGED.replace("NAME", f"f{lag}"))
        self.entries = [
            {"file": "../my sources/f 0.c",
             "command": 'ccache gcc -I"../my headers" -DLAG=0 -Werror -Wlogical-op -fipa-pta '
                        '-MD -MF f.d -o f.o -c "../my sources/f 0.c"'},
            {"file": "../my sources/f 1.c",
             "arguments": ["gcc", "-I../my headers", "-DLAG=1", "-save-temps", "--param",
                           "max-unroll-times=2", "-c", "../my sources/f 1.c"]},
            {"file": "../my sources/f 2.c",
             "arguments": ["cc", "@flags.rsp", "-c", "../my sources/f 2.c"]},
        ]
        self.write_database()

    def write_database(self):
        self.write("build/compile_commands.json", json.dumps(
            [{"directory": str(self.directory / "build"), **entry} for entry in self.entries]))

    def add(self, name, text):
        self.write(f"build/{name}", text)
        self.entries.append({"file": name, "arguments": ["gcc", "-c", name]})
        self.write_database()

    def deps(self, *options, status=0):
        return self.tool("deps", "-p", "build", "--format=json", *options, status=status)

    def assert_all_reported(self, result):
        distances = {Path(report["file"]).name:
                     [dependence["distance"] for dependence in report["regions"][0]["dependences"]]
                     for report in json.loads(result.stdout)}
        self.assertEqual(distances, {"f 0.c": [], "f 1.c": [[1]], "f 2.c": [[2]]})

    def test_a_database_alone_names_the_files_and_nothing_is_written(self):
        before = self.files()
        self.assert_all_reported(self.deps())
        self.assertEqual(self.files(), before)

    def test_the_report_does_not_depend_on_the_number_of_jobs(self):
        self.assertEqual(self.deps("-j", "1").stdout, self.deps("-j", "3").stdout)

    def test_progress_counts_each_file_once(self):
        progress = re.findall(r"^\[(\d)/3\] .*(f \d\.c)$", self.deps("-j", "2").stderr, re.M)
        self.assertEqual([count for count, _ in progress], ["1", "2", "3"])
        self.assertCountEqual([name for _, name in progress], ["f 0.c", "f 1.c", "f 2.c"])

    def test_other_languages_and_repeated_entries_are_passed_over(self):
        self.entries.append(self.entries[0])
        self.add("start.S", "nop\n")
        self.add("solver.f90", "end\n")
        self.assert_all_reported(self.deps())

    def test_a_broken_file_does_not_stop_the_others(self):
        self.add("broken.c", "int x = ;\n")
        result = self.deps(status=2)
        self.assertIn("broken.c' does not compile", result.stderr)
        self.assert_all_reported(result)

    def test_rewriting_several_files_needs_a_destination(self):
        result = self.tool("transform", "-p", "build", "--step", "reverse(i)", status=2)
        self.assertIn("--in-place or --diff", result.stderr)

    def test_in_place_leaves_the_refused_files_as_they_were(self):
        before = self.files()
        result = self.tool("transform", "-p", "build", "--step", "reverse(i)", "--in-place",
                           status=1)
        self.assertEqual(result.stderr.count("[loopwright-illegal]"), 2)
        changed = [name for name, text in self.files().items() if text != before.get(name)]
        self.assertEqual(changed, self.names[:1])

    def test_a_function_needs_to_be_in_only_one_file(self):
        result = self.tool("transform", "-p", "build", "--function=f0", "--step", "reverse(i)",
                           "--diff")
        self.assertEqual(re.findall(r"^\+\+\+ .*(f \d\.c)", result.stdout, re.M), ["f 0.c"])
        self.assertIn("'absent'", self.deps("--function=absent", status=2).stderr)


class DialectTest(Case):
    def check(self, name, code, compiler, standards):
        self.write(name, code)
        for standard in standards:
            for command in (["transform", "--step", "tile(i:4,j:4); parallel(i.tile)"],
                            ["offload", "--always"]):
                with self.subTest(standard=standard, command=command[0]):
                    text = self.tool(*command, name, "--", f"-std={standard}").stdout
                    self.assertNotEqual(text, code)
                    harness.run([compiler, f"-std={standard}", "-pedantic-errors", "-Wall",
                                 "-Wextra", "-Werror", "-fopenmp", "-fsyntax-only", "-DLATER",
                                 *harness.runtime_flags("--cflags"),
                                 self.write("new_" + name, text)])

    def test_c(self):
        self.check("f.c", C89, "gcc", ["c89", "c99", "c11", "c2x"])

    def test_cpp(self):
        self.check("f.cpp", CPP11, "g++", ["c++11", "c++14", "c++17", "c++23"])


class TextTest(Case):
    def test_names_and_subscripts_stay_text(self):
        expected = self.output_of(QUOTES)
        for name in ['say "hi" \\n.c', "ends*/a comment é??).c"]:
            with self.subTest(name):
                self.write(name, QUOTES)
                report = json.loads(self.tool("deps", name, "--format=json").stdout)
                self.assertEqual(report["file"], name)
                self.assertEqual(report["regions"][0]["statements"][0]["out"], ["a[é + '\"']"])

                self.tool("offload", name, "--always", "--device=cpu", "-o", "new.c")
                program = harness.build_offloaded(self.directory / "new", "-std=c11",
                                                  "-pedantic-errors", self.directory / "new.c")
                output, trace = harness.run_on_device(program)
                self.assertEqual(output, expected)
                self.assertTrue(harness.commands(trace, "kernel"), "no kernel ran")

    def test_a_byte_order_mark_stays_ahead_of_the_kernels(self):
        self.write("f.cpp", "\ufeffvoid fill(int (&a)[99]) {\r\n\tfor (auto &x : a) x = 1;\r\n}")
        text = self.tool("offload", "f.cpp", "--always").stdout
        self.assertIn("kernel void", text)
        self.assertEqual(text.rfind("\ufeff"), 0)
        self.assertNotIn("\n", text.replace("\r\n", ""))
        self.assertTrue(text.endswith("}"))
