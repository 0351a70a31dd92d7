"""The command-line tests. Each subfolder is one CTest test.

The variable LOOPWRIGHT names the binary under test; the default is the one in build/. Tests write
under tests/lit in that binary's build folder, or in the folder given by `--param output=DIR`.

RUN lines are run by bash with pipefail. They can use:

    %samples              the folder of the samples
    %split                splits the test into a fresh folder with split-file, and goes there
    %status N COMMAND...  fails unless COMMAND exits with exactly N
    %fails N COMMAND...   the same after %split, but pipes standard error on, and also fails if
                          COMMAND writes to standard output or changes a file in the folder
    %json                 a filter that lets only valid JSON through
"""

import os
import shlex
import shutil
import sys
from pathlib import Path

import lit.formats

# lit defines these two before it runs this file.
config = globals()["config"]
lit_config = globals()["lit_config"]

suite = Path(__file__).resolve().parent
root = suite.parent.parent
binary = Path(os.environ.get("LOOPWRIGHT", root / "build/bin/loopwright")).resolve()
output = Path(lit_config.params.get("output", binary.parent.parent / "tests/lit")).resolve()
llvm_tools = lit_config.params.get("llvm_tools", "/usr/lib/llvm-19/bin")

config.name = "Loopwright"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(suite)
config.test_exec_root = str(output)

path = os.pathsep.join([str(binary.parent), llvm_tools, config.environment["PATH"]])
if shutil.which("loopwright", path=path) != str(binary):
    lit_config.fatal(f"{binary} is not a program called loopwright; build it or set LOOPWRIGHT")
config.environment["PATH"] = path
config.environment["LOOPWRIGHT_STRICT_PLANS"] = "1"
config.environment["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", str(output / "cache"))

# Loopwright looks above a source for its flags, and must not find those of its own build.
output.mkdir(parents=True, exist_ok=True)
(output / "compile_commands.json").write_text("[]\n")

config.substitutions += [
    ("%samples", shlex.quote(str(root / "samples"))),
    ("%split", 'rm -rf "%t" && split-file "%s" "%t" && cd "%t"'),
    ("%status", shlex.quote(str(suite / "Inputs/status"))),
    ("%fails", shlex.quote(str(suite / "Inputs/fails"))),
    ("%json", shlex.join([sys.executable, str(suite / "Inputs/valid_json.py")])),
]
