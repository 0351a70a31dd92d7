"""The launcher that speeds up the clone's build hides no difference between the two trees."""

import os
import shutil

from tests.cli.case import Case
from tests.harness import run
from tests.install.reuse import launcher_variables

PROJECT = """\
cmake_minimum_required(VERSION 3.24)
project(P C)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_library(l OBJECT same.c header.c flag.c path.c stale.c missing.c)
"""
MARK = b"from the first build"


class ReuseTest(Case):
    def test_only_what_would_come_out_the_same_is_copied(self):
        first, clone = self.directory.resolve() / "first", self.directory.resolve() / "clone"
        self.write("first/CMakeLists.txt", PROJECT)
        for name in ("same", "header", "flag", "stale", "missing"):
            self.write(f"first/{name}.c", f'#include "{name}.h"\n')
            self.write(f"first/{name}.h", "int x;\n")
        self.write("first/path.c", "const char *path = __FILE__;\n")
        run(["cmake", "-G", "Ninja", "-B", "build"], first)
        run(["ninja", "-C", "build"], first)
        for built in first.rglob("*.c.o"):
            before = built.stat()
            built.write_bytes(built.read_bytes() + MARK)
            os.utime(built, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.write("first/stale.h", "int y;\n")

        shutil.copytree(first, clone, ignore=shutil.ignore_patterns("build", "missing.h"))
        self.write("clone/header.h", "int y;\n")
        self.write("clone/CMakeLists.txt",
                   PROJECT + "set_source_files_properties(flag.c PROPERTIES COMPILE_FLAGS -O1)\n")
        run(["cmake", "-G", "Ninja", "-B", "build"], clone,
            **launcher_variables(self.directory / "index.json", first, first / "build"))
        self.assertIn("missing.h", run(["ninja", "-C", "build", "-k0"], clone, status=1).stdout)
        self.assertEqual({built.name: MARK in built.read_bytes() for built in clone.rglob("*.c.o")},
                         {"same.c.o": True, "header.c.o": False, "flag.c.o": False,
                          "path.c.o": False, "stale.c.o": False})
