"""The command line and the scratch directory that the random tests share."""

import argparse
import random
import shutil
import sys
import tempfile
from pathlib import Path


def parser(description, default_count):
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--seed", type=int, default=1)
    result.add_argument("--count", type=int, default=default_count, help="number of programs")
    return result


def generators(options):
    """A name and a generator for each program, which does not depend on --count."""
    return [(f"f{index}", random.Random(f"{options.seed}/{index}"))
            for index in range(options.count)]


def written_programs(options, directory, draw):
    """Each program that `draw(rng)` gives, with its file and the generator that it came from."""
    for name, rng in generators(options):
        program = draw(rng)
        path = directory / f"{name}.c"
        path.write_text(program.text)
        yield program, path, rng


def main(check, options):
    """Prints the failures that `check(options, directory)` yields, and keeps their files."""
    directory = Path(tempfile.mkdtemp(prefix="loopwright-oracle-"))
    failures = 0
    for failure in check(options, directory):
        failures += 1
        print(f"FAIL {failure}\n", flush=True)
    if failures:
        sys.exit(f"{failures} failures with --seed {options.seed}; the files are in {directory}")
    shutil.rmtree(directory)
    print(f"{options.count} programs passed with --seed {options.seed}")
