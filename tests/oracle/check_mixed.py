"""Analyses, transforms, optimizes and offloads random programs that mix all the supported kinds of
code, and compares their results bit for bit under the address and undefined-behaviour sanitizers.
"""

import json
import random
import re
import shlex
import subprocess
import time
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor

from tests.harness import (BINARY, SANITIZED_OPENMP, UNCACHED, kernel_warnings, run, runtime_flags,
                           step_options)
from tests.oracle import options as command_line
from tests.oracle.mixed_driver import CASES, SUPPORT, translation_unit
from tests.oracle.mixed_generator import STANDARDS, Program
from tests.oracle.steps import Step, random_restructuring, random_steps

ATTEMPTS = 3
HANG_SECONDS = 90
LEAST_SHARES = {"transformed": 0.25, "optimized": 0.2, "offloaded": 0.2}
# The only bad usage that random steps may amount to.
NAMING = re.compile(r"no loop|names? (more than one|several)|ambiguous|not (in one nest|nested)|"
                    r"do not follow each other|reads no array")
ENVIRONMENT = {"OMP_NUM_THREADS": 3, "OMP_WAIT_POLICY": "passive",
               "ASAN_OPTIONS": "detect_leaks=0:use_sigaltstack=0"}
# PoCL takes a second to build a program, so most run only on Oclgrind, which interprets them. It
# also reports races and stray accesses, on standard error.
SIMULATOR = {"OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
             "LOOPWRIGHT_FALLBACK": "never", "OCLGRIND_DATA_RACES": 1, "OCLGRIND_NUM_THREADS": 1}
# Oclgrind's compiler counts its warnings aloud, even when told to keep them to itself.
HARMLESS = re.compile(r"(loopwright: warning: .* lacks correctly .*|\d+ warnings? generated.)\n")
DEVICE = {"LOOPWRIGHT_DEVICE": "cpu", "LOOPWRIGHT_FALLBACK": "never", **UNCACHED}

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


def attempts(rng, regions):
    """Lists of steps: blind ones first, and then one on a loop that `deps` calls parallel."""
    nests = [chain for region in regions for chain in chains(region)]
    parallel = [f"{loop['counter']}@{loop['line']}"
                for region in regions for loop in region["loops"] if loop["parallel"]]
    for attempt in range(ATTEMPTS if nests else 0):
        if attempt == ATTEMPTS - 1 and parallel:
            yield [Step(rng.choice(["parallel", "reverse"]), [rng.choice(parallel)], {})]
        else:
            chain, = rng.choices(nests, [len(each) ** 2 for each in nests])
            steps = random_steps(rng, chain)
            if attempt == 0 and rng.random() < 0.4:
                yield random_restructuring(rng, nests, "abv")
            yield steps[:1] if attempt else steps


class Batch:
    """Programs in one dialect, which are compiled together."""

    def __init__(self, programs, options, directory):
        self.programs, self.options, self.directory = programs, options, directory
        self.standard = f"-std={programs[0].standard}"
        self.counts, self.failed = Counter(), set()
        self.failures = []

    def fail(self, program, problem, command="", detail=""):
        self.failed.add(program)
        options = self.options
        self.failures.append(
            f"{self.directory / program.file_name}: {problem}\n  {command}\n"
            f"  python3 -m tests.oracle.check_mixed --seed {options.seed} --first "
            f"{program.name[1:]} --count 1 --device-share {options.device_share}\n{detail[:1500]}")

    def loopwright(self, program, command, *arguments):
        """The result, or None after a failure."""
        words = [str(word) for word in (BINARY, command, self.directory / program.file_name,
                                        *arguments, "--", self.standard)]
        try:
            result = subprocess.run(words, capture_output=True, text=True, timeout=HANG_SECONDS)
        except subprocess.TimeoutExpired:
            return self.fail(program, f"{command} hangs", shlex.join(words))
        refused = result.returncode == 1 or result.returncode == 2 and NAMING.search(result.stderr)
        if result.returncode == 0 or command == "transform" and refused:
            return result
        return self.fail(program, f"{command} exits with {result.returncode}", shlex.join(words),
                         result.stderr)

    def transform(self, program):
        report = self.loopwright(program, "deps", "--format=json")
        for steps in attempts(program.rng, json.loads(report.stdout)["regions"] if report else []):
            result = self.loopwright(program, "transform", *step_options(steps))
            if result is None:
                break
            if result.returncode == 0:
                return Version(result.stdout, shlex.join(result.args))
        return None

    def optimize(self, program):
        rng = random.Random(f"{self.options.seed}/{program.name}/optimize")
        result = self.loopwright(program, "optimize", "--always", "--explain", "--cache-kib=1,2",
                                 f"--vector-bytes={rng.choice([16, 32, 64])}")
        if result and result.stdout != program.text:
            return Version(result.stdout, shlex.join(result.args))
        return None

    def offload(self, program):
        rng = random.Random(f"{self.options.seed}/{program.name}/offload")
        result = self.loopwright(program, "offload", "--always",
                                 f"--device={rng.choice(['cpu', 'cpu', 'gpu'])}",
                                 f"--vector-bytes={rng.choice([16, 32, 64])}")
        program.transfers = []
        if rng.random() < self.options.device_share:
            program.transfers = ["auto", "copy"][:rng.randint(1, 2)]
        if result and result.stdout != program.text:
            if warnings := kernel_warnings(result.stdout, self.directory / f"{program.name}.cl"):
                self.fail(program, "its kernels have faults", shlex.join(result.args), warnings)
            return Version(result.stdout, shlex.join(result.args))
        return None

    def build(self, stage, versions):
        """Yields executables with the programs in each. Halves a group that does not compile."""
        programs = list(versions)
        if not programs:
            return
        first = programs[0]
        source = self.directory / f"{stage}-{len(programs)}-from-{first.file_name}"
        source.write_text(translation_unit({each: versions[each].text for each in programs}))
        executable = source.with_suffix("")
        result = run(["g++" if first.cpp else "gcc", self.standard, "-pedantic-errors",
                      "-Wno-overlength-strings", "-O0", "-ffp-contract=off", *SANITIZED_OPENMP,
                      source, self.directory / "support.o", "-o", executable, "-lm",
                      *(runtime_flags("--cflags", "--libs") if stage == "offloaded" else [])],
                     status=None)
        if result.returncode == 0:
            yield executable, programs
            executable.unlink()
        elif len(programs) == 1:
            errors = "\n".join(line for line in result.stderr.splitlines() if "error" in line)
            self.fail(first, f"the {stage} program does not compile", versions[first].command,
                      errors)
        else:
            for group in self.split(programs, source, result.stderr, versions):
                yield from self.build(stage, {each: versions[each] for each in group})
        if len(programs) > 1 or first not in self.failed:
            source.unlink()

    @staticmethod
    def split(programs, source, errors, versions):
        """The programs that errors point into, one by one, and the rest; or else two halves."""
        lines = [int(line) for line in re.findall(rf"{source.name}:(\d+):\d+: error", errors)]
        blamed, start = [], 1
        for program in programs:
            end = start + versions[program].text.count("\n") + 1
            if any(start <= line < end for line in lines):
                blamed.append(program)
            start = end
        if not blamed:
            return programs[::2], programs[1::2]
        return *([each] for each in blamed), [each for each in programs if each not in blamed]

    def execute(self, executable, programs, versions, label, **variables):
        """The hashes of each program that ends. After a crash, goes on with the next."""
        hashes = {}
        while programs:
            result = run([executable, *(each.name for each in programs)], status=None,
                         **ENVIRONMENT, **variables)
            lines = result.stdout.split("\n")[:-1]
            hashes.update(zip(programs, (line.split()[1:] for line in lines)))
            report = HARMLESS.sub("", result.stderr)
            program = programs[min(len(lines), len(programs) - 1)]
            if "Undefined external function: llvm." in result.stderr:
                # Oclgrind cannot interpret all that its own compiler makes.
                hashes.update(self.execute(executable, [program], versions, label, **DEVICE))
            elif result.returncode != 0:
                self.fail(program, f"the {label} program ends with status {result.returncode}",
                          versions[program].command, result.stderr)
            elif report and len(programs) == 1:
                self.fail(programs[0], f"the {label} program draws a report",
                          versions[programs[0]].command, result.stderr)
            elif report:
                for program in programs:
                    self.execute(executable, [program], versions, label, **variables)
            programs = programs[len(lines) + 1:]
        return hashes

    def compare(self, executable, programs, versions, label, **variables):
        for program, hashes in self.execute(executable, programs, versions, label,
                                            **variables).items():
            wrong = [case for case, expected, actual in zip(CASES, self.expected[program], hashes)
                     if expected != actual]
            if wrong:
                self.fail(program, f"the {label} program differs at {', '.join(wrong)}",
                          versions[program].command)

    def run_offloaded(self, executable, programs, versions):
        self.compare(executable, programs, versions, "offloaded (Oclgrind)", **SIMULATOR)
        self.counts["run on the device"] += sum(bool(each.transfers) for each in programs)
        for transfers in ("auto", "copy"):
            chosen = [each for each in programs if transfers in each.transfers]
            # A few at a time, so that building their kernels ends within the time limit.
            for at in range(0, len(chosen), 25):
                self.compare(executable, chosen[at:at + 25], versions,
                             f"offloaded (LOOPWRIGHT_TRANSFERS={transfers})",
                             LOOPWRIGHT_TRANSFERS=transfers, **DEVICE)

    def check(self):
        stages = {"transformed": self.transform, "optimized": self.optimize,
                  "offloaded": self.offload}
        rewrites = {stage: {} for stage in self.options.stages}
        for program in self.programs:
            (self.directory / program.file_name).write_text(program.text)
            for stage in rewrites:
                if version := stages[stage](program):
                    rewrites[stage][program] = version
        originals = {program: Version(program.text, "(a fault in the generator)")
                     for program in self.programs
                     if any(program in versions for versions in rewrites.values())}
        self.expected = {}
        for executable, programs in self.build("original", originals):
            self.expected.update(self.execute(executable, programs, originals, "original"))
        for stage, versions in rewrites.items():
            versions = {each: versions[each] for each in versions if each in self.expected}
            self.counts[stage] = len(versions)
            self.counts.update((kind, stage) for each in versions for kind in each.kinds)
            for executable, programs in self.build(stage, versions):
                if stage == "offloaded":
                    self.run_offloaded(executable, programs, versions)
                else:
                    self.compare(executable, programs, versions, stage)
            for program in self.failed & set(versions):
                unit = translation_unit({program: versions[program].text})
                (self.directory / f"{stage}-{program.file_name}").write_text(unit)
        for program in self.programs:
            self.counts.update(["programs", *((kind, "programs") for kind in program.kinds)])
            if program not in self.failed:
                (self.directory / program.file_name).unlink()
        return self.counts, self.failures


def batches(options):
    """The numbers of the programs in each batch."""
    waiting = {standard: [] for standard in STANDARDS}
    for number in range(options.first, options.first + options.count):
        numbers = waiting[program_numbered(options, number).standard]
        numbers.append(number)
        if len(numbers) == options.batch:
            yield numbers.copy()
            numbers.clear()
    yield from filter(None, waiting.values())


def program_numbered(options, number):
    return Program(f"f{number}", random.Random(f"{options.seed}/{number}"))


def check(options, directory):
    (directory / "support.c").write_text(SUPPORT)
    run(["gcc", "-O1", "-c", "support.c"], directory)

    def check_batch(numbers):
        programs = [program_numbered(options, number) for number in numbers]
        return Batch(programs, options, directory).check()

    counts, start = Counter(), time.monotonic()
    with ThreadPoolExecutor(options.jobs) as pool:
        for more, failures in pool.map(check_batch, batches(options)):
            yield from failures
            counts.update(more)
            print(f"{counts['programs']} of {options.count} programs: {counts['transformed']} "
                  f"transformed, {counts['optimized']} optimized, {counts['offloaded']} offloaded, "
                  f"{counts['run on the device']} run on the device "
                  f"({time.monotonic() - start:.0f} s)", flush=True)
    if options.kinds:
        print(f"{'':28}programs transformed offloaded")
        for kind in sorted({key[0] for key in counts if isinstance(key, tuple)}):
            print(f"{kind:28}{counts[kind, 'programs']:8}{counts[kind, 'transformed']:12}"
                  f"{counts[kind, 'offloaded']:10}")
    for stage in options.stages:
        if options.count >= 30 and counts[stage] < LEAST_SHARES[stage] * options.count:
            yield f"too few programs were {stage} for the comparison to mean much"


if __name__ == "__main__":
    parser = command_line.parser(__doc__, 40)
    parser.add_argument("--first", type=int, default=0, help="number of the first program")
    parser.add_argument("--device-share", type=float, default=0.1,
                        help="share of the offloaded programs that also run on the device")
    parser.add_argument("--stages", nargs="+", choices=LEAST_SHARES, default=list(LEAST_SHARES),
                        help="the rewrites to check")
    parser.add_argument("--batch", type=int, default=60, help="programs in one compilation")
    parser.add_argument("--jobs", type=int, default=1, help="batches to check at once")
    parser.add_argument("--kinds", action="store_true", help="print the counts by kind of code")
    command_line.main(check, parser.parse_args())
