"""Analyses, transforms, optimizes and offloads random programs that mix all the supported kinds of
code, and compares their results bit for bit under the address and undefined-behaviour sanitizers.
"""

import itertools
import random
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed

from tests.oracle import options as command_line
from tests.oracle.mixed_driver import CASES
from tests.oracle.mixed_execution import DEVICE, SIMULATOR, Stage, write_support
from tests.oracle.mixed_generator import Program
from tests.oracle.mixed_ledger import STAGES, Ledger
from tests.oracle.mixed_rewrites import Rewriter, Version
from tests.oracle.mixed_themes import THEMES

LEAST_SHARES = {"transformed": 0.25, "optimized": 0.2, "offloaded": 0.2, "launched": 0.15}


class Batch:
    """Programs with one setting and standard, which are compiled together."""

    def __init__(self, numbers, options, directory):
        self.programs = [program_numbered(options, number) for number in numbers]
        self.options, self.directory = options, directory
        self.ledger, self.expected = Ledger(options, directory), {}

    def compare(self, stage, executable, programs, place, **variables):
        outcomes = stage.execute(executable, programs, place, **variables)
        for program, outcome in outcomes.items():
            pairs = zip(CASES, self.expected[program].hashes, outcome.hashes) if outcome else []
            if wrong := [case for case, expected, actual in pairs if expected != actual]:
                stage.fail(program, f"the {stage.name} program, on {place}, differs at "
                                    + ", ".join(wrong))
        return outcomes

    def transfers(self, program):
        """The ways in which an offloaded program also runs on PoCL. For most there is none."""
        rng = random.Random(f"{self.options.seed}/{program.name}/device")
        chosen = rng.random() < self.options.device_share
        return ["auto", "copy"][:rng.randint(1, 2)] if chosen else []

    def run_offloaded(self, stage, executable, programs):
        simulated = self.compare(stage, executable, programs, "Oclgrind", **SIMULATOR,
                                 BUDGET_SECONDS=self.options.simulator_seconds)
        launched = {each for each, outcome in simulated.items() if outcome and outcome.launches}
        unfinished = [each for each, outcome in simulated.items() if not outcome]
        ways = {each: self.transfers(each) or ["auto"] * (each in unfinished) for each in programs}
        for transfers in ("auto", "copy"):
            outcomes = self.compare(
                stage, executable, [each for each in programs if transfers in ways[each]],
                f"PoCL with LOOPWRIGHT_TRANSFERS={transfers}", LOOPWRIGHT_TRANSFERS=transfers,
                **DEVICE)
            launched.update(each for each, outcome in outcomes.items() if outcome.launches)
        for column, members in [("launched", launched), ("beyond Oclgrind", unfinished),
                                ("on PoCL", filter(ways.get, programs))]:
            for program in members:
                self.ledger.count(program, column)

    def rewrites(self):
        """For each stage, the new version of each program that it changed."""
        rewriter = Rewriter(self.options, self.directory, self.ledger)
        result = {name: {} for name in self.options.stages}
        for program in self.programs:
            (self.directory / program.file_name).write_text(program.text)
            for name, versions in result.items():
                if version := getattr(rewriter, name)(program):
                    versions[program] = version
        return result

    def check(self):
        rewrites = self.rewrites()
        originals = {program: Version(program.text, "(a fault in the generator)")
                     for program in self.programs
                     if any(program in versions for versions in rewrites.values())}
        stage = Stage("original", originals, self.directory, self.ledger)
        for executable, programs in stage.executables(list(originals)):
            self.expected.update(stage.execute(executable, programs, "host"))
        for name, versions in rewrites.items():
            stage = Stage(name, versions, self.directory, self.ledger)
            comparable = [each for each in versions if each in self.expected]
            for program in comparable:
                self.ledger.count(program, name)
            for executable, programs in stage.executables(comparable):
                if name == "offloaded":
                    self.run_offloaded(stage, executable, programs)
                else:
                    self.compare(stage, executable, programs, "host")
        for program in self.programs:
            self.ledger.count(program, "programs")
            if program.name not in self.ledger.failed:
                (self.directory / program.file_name).unlink()
        return self.ledger


def program_numbered(options, number):
    """Depends on the seed and the number alone."""
    return Program(f"f{number}", random.Random(f"{options.seed}/{number}"))


def batches(options):
    """The numbers of the programs in each batch. Small ones come last, so jobs end together."""
    drawn = ((number, program_numbered(options, number))
             for number in itertools.count(options.first))
    wanted = (pair for pair in drawn if pair[1].theme_name in options.themes)
    groups = defaultdict(list)
    for number, program in itertools.islice(wanted, options.count):
        groups[program.setting, program.standard].append(number)
    return sorted((numbers[at:at + options.batch] for numbers in groups.values()
                   for at in range(0, len(numbers), options.batch)), key=len, reverse=True)


def check_batch(numbers, options, directory):
    return Batch(numbers, options, directory).check()


def check(options, directory):
    write_support(directory)
    total, start = Ledger(options, directory), time.monotonic()
    with ProcessPoolExecutor(options.jobs) as pool:
        for done in as_completed([pool.submit(check_batch, numbers, options, directory)
                                  for numbers in batches(options)]):
            yield from done.result().failures
            total.absorb(done.result())
            print(f"{total.progress()} ({time.monotonic() - start:.0f} s)", flush=True)
    print(total.table("kind" if options.kinds else "theme"), total.summary(), sep="\n")
    if options.count >= 30 and len(options.themes) == len(THEMES):
        for column in options.stages + ["launched"] * ("offloaded" in options.stages):
            if total.counts[column] < LEAST_SHARES[column] * options.count:
                yield f"too few programs count as {column} for the comparison to mean much"


if __name__ == "__main__":
    parser = command_line.parser(__doc__, 36)
    parser.add_argument("--first", type=int, default=0,
                        help="number of the first program; with --count, any range or a single one")
    parser.add_argument("--themes", nargs="+", choices=THEMES, default=list(THEMES),
                        metavar="THEME", help="skip the numbers of programs with other themes "
                                              f"than these, of: {', '.join(THEMES)}")
    parser.add_argument("--device-share", type=float, default=0.1,
                        help="share of the offloaded programs that also run on PoCL")
    parser.add_argument("--simulator-seconds", type=int, default=10,
                        help="processor time after which a program moves from Oclgrind to PoCL")
    parser.add_argument("--set-aside-after", type=int, metavar="SECONDS",
                        help="list and skip a program on which one Loopwright command takes more "
                             "processor time; a few take minutes, up to the solver's limits")
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES,
                        help="the rewrites to check")
    parser.add_argument("--batch", type=int, default=60, help="programs in one compilation")
    parser.add_argument("--jobs", type=int, default=1, help="batches to check at once")
    parser.add_argument("--kinds", action="store_true",
                        help="print the counts by kind of code, not by theme")
    command_line.main(check, parser.parse_args())
