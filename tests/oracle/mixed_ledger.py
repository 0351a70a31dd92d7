"""What a run of mixed programs has found and counted, and where its time went."""

import os
from collections import Counter
from contextlib import contextmanager

STAGES = ["transformed", "optimized", "offloaded"]
COLUMNS = ["programs", *STAGES, "launched", "failed"]


def seconds_of_children():
    times = os.times()
    return times.children_user + times.children_system


class Ledger:
    def __init__(self, options, directory):
        self.options, self.directory = options, directory
        # By column, and by column and theme or kind.
        self.counts, self.seconds = Counter(), Counter()
        # The sets hold names of programs.
        self.failures, self.failed, self.set_aside = [], set(), set()

    def count(self, program, column):
        self.counts.update([column, (column, "theme", program.theme_name),
                            *((column, "kind", kind) for kind in program.kinds)])

    def fail(self, program, problem, command="", detail=""):
        if program.name not in self.failed:
            self.failed.add(program.name)
            self.count(program, "failed")
        options = self.options
        self.failures.append(
            f"{self.directory / program.file_name} ({program.theme_name}, mode {program.mode}): "
            f"{problem}\n  {command}\n"
            f"  python3 -m tests.oracle.check_mixed --seed {options.seed} --first "
            f"{program.name[1:]} --count 1 --device-share {options.device_share}\n{detail[:1500]}")

    @contextmanager
    def timing(self, activity):
        """Charges the processor time of the children that end meanwhile."""
        before = seconds_of_children()
        try:
            yield
        finally:
            self.seconds[activity] += seconds_of_children() - before

    def absorb(self, other):
        self.counts.update(other.counts)
        self.seconds.update(other.seconds)
        self.set_aside |= other.set_aside

    def progress(self):
        counts = self.counts
        return (f"{counts['programs']} of {self.options.count} programs: "
                + "".join(f"{counts[stage]} {stage}, " for stage in STAGES)
                + f"{counts['launched']} launched kernels, {counts['failed']} failed")

    def table(self, grouping):
        """The counts by "theme" or by "kind"."""
        names = sorted({key[2] for key in self.counts if key[:2] == ("programs", grouping)})
        return "\n".join([f"{grouping:28}" + "".join(f"{each:>12}" for each in COLUMNS), *(
            f"{name:28}" + "".join(f"{self.counts[each, grouping, name]:12}" for each in COLUMNS)
            for name in names)])

    def summary(self):
        programs = max(1, self.counts["programs"])
        parts = ", ".join(f"{activity} {seconds / programs:.2f}"
                          for activity, seconds in self.seconds.most_common())
        numbers = sorted(int(name[1:]) for name in self.set_aside)
        slow = (f"{len(numbers)} programs were set aside before all their stages were checked: "
                f"{' '.join(map(str, numbers))}\n") * bool(numbers)
        return (f"{slow}{self.counts['on PoCL']} programs ran on PoCL; Oclgrind, which looks for "
                f"races, could not finish {self.counts['beyond Oclgrind']} of them\n"
                f"processor seconds per program: {sum(self.seconds.values()) / programs:.2f} "
                f"({parts})")
