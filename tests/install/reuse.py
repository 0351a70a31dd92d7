"""A compiler launcher that spares a clone the compilations that another build has already done.

usage: reuse.py INDEX COMPILER ARGUMENT...

It copies an object only if the command and every file that it read are the same in both trees.
All else is compiled, so a file that is not committed still breaks the clone's build.
"""

import filecmp
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path


def without_depfile(command):
    """As the compilation database has it."""
    if "-MD" not in command:
        return command
    at = command.index("-MD")
    return command[:at] + command[at + len(["-MD", "-MT", "OBJECT", "-MF", "FILE"]):]


def output_of(command):
    return command[command.index("-o") + 1]


def inputs_of_objects(build):
    """What the compiler read for each object that is up to date."""
    if not (build / "build.ninja").exists():
        return
    # With -n it writes to none of its logs.
    listing = subprocess.check_output(["ninja", "-n", "-t", "deps"], cwd=build, text=True)
    for record in listing.strip().split("\n\n"):
        heading, *lines = record.splitlines()
        if heading.endswith("(VALID)"):
            name = heading.partition(": #deps")[0]
            inputs = [os.path.join(build, line.strip()) for line in lines]
            built = (build / name).stat().st_mtime_ns
            if all(os.path.exists(each) and os.stat(each).st_mtime_ns <= built for each in inputs):
                yield name, inputs


def launcher_variables(index, root, build):
    """Writes the file `index`, and returns the environment in which CMake uses this launcher."""
    commands = (shlex.split(entry["command"])
                for entry in json.loads((build / "compile_commands.json").read_text()))
    by_output = {output_of(command): command for command in commands}
    folders = str(root), str(build)
    objects = {name: (by_output[name], [each for each in inputs if each.startswith(folders)])
               for name, inputs in inputs_of_objects(build) if name in by_output}
    index.write_text(json.dumps([*folders, objects]))
    launcher = f"{sys.executable};{__file__};{index}"
    return {f"CMAKE_{language}_COMPILER_LAUNCHER": launcher for language in ("C", "CXX")}


def reuse(index, command):
    """Runs in the folder build/ of the clone."""
    root, build, objects = json.loads(index.read_text())
    name = output_of(command)
    if name not in objects:
        return False

    def in_clone(text):
        return text.replace(build, "\0").replace(root, str(Path.cwd().parent)).replace(
            "\0", str(Path.cwd()))

    earlier, inputs = objects[name]
    if list(map(in_clone, earlier)) != without_depfile(command):
        return False
    if not all(os.path.exists(in_clone(each)) and filecmp.cmp(each, in_clone(each), shallow=False)
               for each in inputs):
        return False
    # A path that is compiled in must lead into the clone, which the test deletes.
    contents = Path(build, name).read_bytes()
    if os.fsencode(root) in contents or os.fsencode(build) in contents:
        return False
    shutil.copyfile(Path(build, name), name)
    return True


if __name__ == "__main__":
    if not reuse(Path(sys.argv[1]), sys.argv[2:]):
        os.execvp(sys.argv[2], sys.argv[2:])
