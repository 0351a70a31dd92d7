"""Has Loopwright transform, optimize and offload a mixed program."""

import json
import random
import re
import shlex
import signal
import subprocess
from collections import namedtuple

from tests.harness import BINARY, kernel_warnings, step_options
from tests.oracle.steps import Step, random_restructuring, random_steps

ATTEMPTS = 3
HANG_SECONDS = 90
# The only bad usage that random steps may amount to.
NAMING = re.compile(r"no loop|names? (more than one|several)|ambiguous|not (in one nest|nested)|"
                    r"do not follow each other|reads no array")

Version = namedtuple("Version", "text command")


def chains(region):
    """The names of the loops around each statement, outermost first."""
    result = []
    for statement in region["statements"]:
        chain, last = [], statement["line"]
        for counter in reversed(statement["loops"]):
            lines = [loop["line"] for loop in region["loops"]
                     if loop["counter"] == counter and loop["line"] <= last]
            if lines:
                last = max(lines)
                chain.insert(0, f"{counter}@{last}")
        if chain:
            result.append(chain)
    return result


def attempts(rng, regions, threads_first):
    """Lists of steps: blind ones, and then one on a loop that `deps` calls parallel."""
    nests = [chain for region in regions for chain in chains(region)]
    parallel = [f"{loop['counter']}@{loop['line']}"
                for region in regions for loop in region["loops"] if loop["parallel"]]
    if threads_first and parallel and rng.random() < 0.6:
        yield [Step("parallel", [rng.choice(parallel)], {})]
    for attempt in range(ATTEMPTS if nests else 0):
        if attempt == ATTEMPTS - 1 and parallel:
            yield [Step(rng.choice(["parallel", "reverse"]), [rng.choice(parallel)], {})]
        else:
            chain, = rng.choices(nests, [len(each) ** 2 for each in nests])
            steps = random_steps(rng, chain)
            if attempt == 0 and rng.random() < 0.4:
                yield random_restructuring(rng, nests, "abv")
            yield steps[:1] if attempt else steps


class Rewriter:
    """Each stage returns the program's new Version, or None if its text stays as it is."""

    def __init__(self, options, directory, ledger):
        self.seed, self.directory, self.ledger = options.seed, directory, ledger
        seconds = options.set_aside_after
        self.limit = ["prlimit", f"--cpu={seconds}"] if seconds else []

    def loopwright(self, program, command, *arguments):
        """The result, or None after a failure and for a program that is set aside."""
        if program.name in self.ledger.set_aside:
            return None
        words = [str(word) for word in (BINARY, command, self.directory / program.file_name,
                                        *arguments, "--", *program.reading_flags)]
        try:
            with self.ledger.timing(command):
                result = subprocess.run(self.limit + words, capture_output=True, text=True,
                                        timeout=HANG_SECONDS)
        except subprocess.TimeoutExpired:
            return self.ledger.fail(program, f"{command} hangs", shlex.join(words))
        if self.limit and result.returncode == -signal.SIGKILL:
            self.ledger.set_aside.add(program.name)
            return None
        result.args = words
        refused = result.returncode == 1 or result.returncode == 2 and NAMING.search(result.stderr)
        if result.returncode == 0 or command == "transform" and refused:
            return result
        return self.ledger.fail(program, f"{command} exits with {result.returncode}",
                                shlex.join(words), result.stderr)

    @staticmethod
    def version(program, result):
        if result and result.stdout != program.text:
            return Version(result.stdout, shlex.join(result.args))
        return None

    def transformed(self, program):
        report = self.loopwright(program, "deps", "--format=json")
        for steps in attempts(program.rng, json.loads(report.stdout)["regions"] if report else [],
                              program.needs_threads):
            result = self.loopwright(program, "transform", *step_options(steps))
            if result is None or result.returncode == 0:
                return self.version(program, result)
        return None

    def optimized(self, program):
        rng = random.Random(f"{self.seed}/{program.name}/optimize")
        return self.version(program, self.loopwright(
            program, "optimize", "--always", "--explain", "--cache-kib=1,2",
            f"--vector-bytes={rng.choice([16, 32, 64])}"))

    def offloaded(self, program):
        rng = random.Random(f"{self.seed}/{program.name}/offload")
        version = self.version(program, self.loopwright(
            program, "offload", "--always", f"--device={rng.choice(['cpu', 'cpu', 'gpu'])}",
            f"--vector-bytes={rng.choice([16, 32, 64])}"))
        if version:
            with self.ledger.timing("check"):
                warnings = kernel_warnings(version.text, self.directory / f"{program.name}.cl")
            if warnings:
                self.ledger.fail(program, "its kernels have faults", version.command, warnings)
        return version
