"""Fails if the runtime's modules depend on each other in a cycle.

A module is NAME.c with NAME.h. It depends on those whose symbols it uses or whose headers it
includes.
"""

import argparse
import graphlib
import re
import subprocess
import sys
from pathlib import Path

UNDEFINED_TYPES = {"U", "v", "w"}


def symbol_uses(nm, library):
    """Yields (user, used module, reason) for the object files in the archive."""
    listing = subprocess.check_output([nm, "-A", "-g", "-P", library], text=True)
    # A line reads: LIBRARY[graph.c.o]: SYMBOL TYPE ...
    symbols = re.findall(r"\[(\w+)\.c\.o\]: (\S+) (\S)", listing)
    owners = {name: module for module, name, kind in symbols if kind not in UNDEFINED_TYPES}
    for module, name, kind in symbols:
        if kind in UNDEFINED_TYPES and name in owners:
            yield module, owners[name], f"uses {name}"


def header_uses(sources):
    """Yields (user, used module, reason) for the files in the folder."""
    for file in sorted(sources.glob("*.[ch]")):
        for module in re.findall(r'^#include "(\w+)\.h"', file.read_text(), re.M):
            if module != file.stem:
                yield file.stem, module, f"includes {module}.h in {file.name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nm")
    parser.add_argument("library", type=Path)
    parser.add_argument("sources", type=Path)
    options = parser.parse_args()

    symbols = list(symbol_uses(options.nm, options.library))
    headers = list(header_uses(options.sources))
    if not symbols or not headers:
        sys.exit("error: found no symbols or no includes that connect modules")

    reasons = {(user, used): reason for user, used, reason in headers + symbols}
    sorter = graphlib.TopologicalSorter()
    for user, used in reasons:
        sorter.add(user, used)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        steps = [f"  {user} -> {used}: {reasons[user, used]}"
                 for user, used in zip(cycle, cycle[1:])]
        sys.exit("\n".join(["error: the runtime's modules form a cycle:", *steps]))


if __name__ == "__main__":
    main()
