"""The installation of this build, and the CMake functions that rewrite at build time."""

from tests import harness
from tests.harness import run
from tests.install.case import InstallationCase

PROJECT = """\
cmake_minimum_required(VERSION 3.20)
project(Scaling CXX)
find_package(Loopwright REQUIRED)
add_library(loops STATIC "src dir/scale.cpp")
target_compile_features(loops PRIVATE cxx_std_20)
target_include_directories(loops PRIVATE include)
target_compile_definitions(loops PRIVATE $<$<COMPILE_LANGUAGE:CXX>:ROWS=${ROWS}>)
set_source_files_properties("src dir/scale.cpp" PROPERTIES COMPILE_DEFINITIONS "STEP=(1, 2)")
loopwright_%s(loops SOURCES "src dir/scale.cpp" OPTIONS --always)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE loops)
"""

SOURCE = """\
#include "beside.h"
#include <columns.h>
#include <span>
static int a[ROWS][COLUMNS];
int total() {
  const int step = STEP;
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      a[i][j] += step * FACTOR;
  int sum = 0;
  for (auto &row : a)
    sum += std::span(row).size() * row[0];
  return sum;
}
"""

# It compiles only where it is read as it is built.
HALVES = """\
_Static_assert(sizeof(VALUE) == sizeof(short), "");
static VALUE a[400][400];
int main(void) {
  a[5][5] = 43;
  for (int i = 0; i < 400; i++)
    for (int j = 0; j < 400; j++)
      a[i][j] = a[i][j] / 2 + 1;
  return a[5][5];
}
"""

WAYS_TO_DEFINE = {
    "source_flags": 'set_source_files_properties(@.c PROPERTIES COMPILE_FLAGS "-O1 -DVALUE=short")',
    "target_flags": """set_target_properties(@ PROPERTIES COMPILE_FLAGS "'-DVALUE=short int'")""",
    "shell": 'target_compile_options(@ PRIVATE "SHELL:-D VALUE=short")',
    "precompiled": "target_precompile_headers(@ PRIVATE <stdint.h> value.h)",
    "reused": "target_precompile_headers(@ REUSE_FROM precompiled)",
    "skipped": "target_precompile_headers(@ PRIVATE wrong.h)\n"
               "set_source_files_properties(@.c PROPERTIES SKIP_PRECOMPILE_HEADERS ON"
               " COMPILE_DEFINITIONS VALUE=short)",
}

C_PROJECT = """\
cmake_minimum_required(VERSION 3.20)
project(P C)
find_package(Loopwright REQUIRED)
"""


class PackageTest(InstallationCase):
    def setUp(self):
        super().setUp()
        first = self.directory / "first"
        run(["cmake", "--install", harness.BINARY.parent.parent, "--prefix", first])
        self.prefix = first.rename(self.directory / "moved")

    def test_a_moved_installation_works(self):
        self.check_installation(self.prefix)

    def check_rebuilds(self, command, generator):
        self.write("project/CMakeLists.txt", PROJECT % command)
        self.write("project/src dir/scale.cpp", SOURCE)
        self.write("project/src dir/beside.h", "#define FACTOR 5\n")
        header = self.write("project/include/columns.h", "#define COLUMNS 30\n")
        self.write("project/main.cpp",
                   '#include <cstdio>\nint total();\nint main() { std::printf("%d", total()); }\n')

        def rebuild():
            rewrote = f"[loopwright-{command}]" in self.make()
            return rewrote, int(run([self.directory / "build/app"]).stdout)

        self.configure(self.prefix, "-DROWS=20", generator=generator)
        self.assertEqual(rebuild(), (True, 20 * 30 * 10))
        self.assertIn("lw_launch" if command == "offload" else "lw_total_line",
                      run(["nm", self.directory / "build/app"]).stdout)
        self.configure(self.prefix, "-DROWS=20", generator=generator)
        self.assertEqual(rebuild(), (False, 20 * 30 * 10))
        header.write_text("#define COLUMNS 7\n")
        self.assertEqual(rebuild(), (True, 20 * 7 * 10))
        self.configure(self.prefix, "-DROWS=3", generator=generator)
        self.assertEqual(rebuild(), (True, 3 * 7 * 10))

    def test_optimize_follows_headers_and_flags_under_ninja(self):
        self.check_rebuilds("optimize", "Ninja")

    def test_offload_follows_headers_and_flags_under_make(self):
        self.check_rebuilds("offload", "Unix Makefiles")

    def test_flags_arrive_however_they_are_given(self):
        project = C_PROJECT
        for name, way in WAYS_TO_DEFINE.items():
            self.write(f"project/{name}.c", HALVES)
            project += (f"add_executable(@ @.c)\n{way}\n"
                        "loopwright_optimize(@ SOURCES @.c OPTIONS --always)\n").replace("@", name)
        self.write("project/CMakeLists.txt", project)
        self.write("project/value.h", "#define VALUE int16_t\n")
        self.write("project/wrong.h", "#undef VALUE\n")
        self.configure(self.prefix)
        self.make()
        for name in WAYS_TO_DEFINE:
            with self.subTest(name):
                self.assertIn("lw_main_line", run(["nm", self.directory / "build" / name]).stdout)
                run([self.directory / "build" / name], status=22)

    def test_a_source_is_read_for_the_compilers_target(self):
        self.write("project/f.c", '_Static_assert((char)200 == 200, "");\n')
        # Nothing is linked, so the target needs no libraries.
        self.write("project/CMakeLists.txt", C_PROJECT + "add_library(l OBJECT f.c)\n"
                   "set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)\n"
                   "loopwright_offload(l SOURCES f.c)\n")
        self.configure(self.prefix, "-DCMAKE_C_COMPILER=clang-19")
        self.assertNotIn("warning", self.make())

    def test_a_call_without_sources_shows_the_right_form(self):
        self.write("project/CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(P C)\n"
                   "find_package(Loopwright)\nadd_library(l)\nloopwright_optimize(l f.c)\n")
        self.assertIn("usage: loopwright_optimize(TARGET SOURCES",
                      self.configure(self.prefix, status=1).stderr)
