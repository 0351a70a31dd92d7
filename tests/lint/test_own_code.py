"""The plugin that keeps clang-tidy out of system headers hides no fault in the project's code."""

import re

from tests.cli.case import Case
from tests.harness import LIBRARIES, ROOT, run

PLUGIN = f"--load={LIBRARIES / 'liblint-own-code.so'}"

# Each comment names the check that must report its line.
FILES = {
    "system/library.h": """\
#pragma once
#include <utility>
#include <vector>
namespace library {
inline int *nothing() { return 0; }
template <class T> struct Traits;
}
#define DEFINE_TEST(name) int *name()
""",
    "layer/Own.h": """\
#pragma once
#include <library.h>
inline int *inHeader() { return 0; } // modernize-use-nullptr
template <class T> double half(T whole) {
  return 1.0 * (whole / 2); // bugprone-integer-division
}
""",
    "layer/Own.cpp": """\
#include "Own.h"
int *inSource() { return 0; } // modernize-use-nullptr
double onlyOnceInstantiated() { return half(3); }
DEFINE_TEST(behindMacro) { return 0; } // modernize-use-nullptr
namespace library {
template <> struct Traits<int> {
  int *inTheirNamespace() { return 0; } // modernize-use-nullptr
};
}
bool withTheirType(std::vector<int> from, std::vector<int> &to) {
  to = std::move(from);
  from.push_back(1); // bugprone-use-after-move
  return to.size() == 0; // readability-container-size-empty
}
""",
}
FLAGS = ["-std=c++20", "-isystem", "system"]


class OwnCodeTest(Case):
    def setUp(self):
        super().setUp()
        for name, text in FILES.items():
            self.write(name, text)

    def tidy(self, *options, flags=()):
        return run(["clang-tidy-19", f"--config-file={ROOT / '.clang-tidy'}",
                    "--header-filter=.*", "--exclude-header-filter=^/usr/", *options,
                    "layer/Own.cpp", "--", *FLAGS, *flags], self.directory, status=1).stdout

    def check_faults(self, *flags):
        planted = {(name, str(number), line.split("// ")[1]) for name, text in FILES.items()
                   for number, line in enumerate(text.splitlines(), 1) if "// " in line}
        found = re.findall(r"(\w+/[\w.]+):(\d+):\d+: error: .* \[([\w-]+)",
                           self.tidy(PLUGIN, flags=flags))
        self.assertEqual(set(found), planted)

    def test_planted_faults_are_reported(self):
        self.check_faults()

    def test_they_are_also_reported_behind_a_precompiled_header(self):
        self.write("set.h", "#include <library.h>\n")
        run(["clang++-19", *FLAGS, "-x", "c++-header", "set.h", "-o", "set.pch"], self.directory)
        self.check_faults("-include-pch", "set.pch")

    def test_system_headers_are_skipped(self):
        options = "--system-headers", "--checks=-*,modernize-use-nullptr"
        self.assertIn("library.h:", self.tidy(*options))
        self.assertNotIn("library.h:", self.tidy(PLUGIN, *options))
