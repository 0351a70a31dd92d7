"""Builds versions of mixed programs under the sanitizers, runs them and collects their hashes."""

import re
from collections import namedtuple

from tests.harness import SANITIZED_OPENMP, UNCACHED, run, runtime_flags
from tests.oracle.mixed_driver import ANNOUNCEMENT, OVER_BUDGET, SUPPORT, translation_unit
from tests.oracle.mixed_heap import DRIVER_HEAP

# The last two options spare bookkeeping that serves only leak checks and the text of reports.
ENVIRONMENT = {"OMP_NUM_THREADS": 3, "OMP_WAIT_POLICY": "passive",
               "ASAN_OPTIONS": "detect_leaks=0:use_sigaltstack=0:malloc_context_size=0:"
                               "intercept_tls_get_addr=0"}
# PoCL takes a second to build a program, so most run only on Oclgrind, which interprets them. It
# also reports races and stray accesses, on standard error.
SIMULATOR = {"OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
             "LOOPWRIGHT_FALLBACK": "never", "OCLGRIND_DATA_RACES": 1, "OCLGRIND_NUM_THREADS": 1,
             # It misreads the vectors of single bits that its optimiser makes of masks.
             "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable"}
# Oclgrind's compiler counts its warnings aloud, even when told to keep them to itself.
HARMLESS = re.compile(r"(loopwright: warning: .* lacks correctly .*|\d+ warnings? generated.)\n")
DEVICE = {"LOOPWRIGHT_DEVICE": "cpu", "LOOPWRIGHT_FALLBACK": "never", **UNCACHED}

# So that PoCL builds the kernels of one run within the time limit.
PROGRAMS_PER_RUN = 25

Outcome = namedtuple("Outcome", "hashes launches")


def write_support(directory):
    """Compiles the fixed parts of the driver. Each compiler has its own OpenMP library."""
    (directory / "heap.c").write_text(DRIVER_HEAP)
    run(["gcc", "-O2", "-c", "heap.c"], directory)
    (directory / "support.c").write_text(SUPPORT)
    for compiler in ("gcc", "clang-19"):
        run([compiler, "-O1", "-fopenmp", "-c", "support.c", "-o", f"support-{compiler}.o"],
            directory)


def compile_command(program, directory, stage):
    """All but the source and the output. The setting's flags come last, and so prevail."""
    setting = program.setting
    words = [setting.compiler(program.cpp), f"-std={program.standard}", "-pedantic-errors",
             "-Wno-overlength-strings", "-O0", "-ffp-contract=off", *SANITIZED_OPENMP,
             "-fsanitize=float-cast-overflow", *setting.flags, *setting.exemptions, "-pipe",
             "-fuse-ld=gold"]
    libraries = [directory / f"support-{setting.compiler(cpp=False)}.o", "-lm"]
    if stage == "offloaded":
        libraries += [directory / "heap.o", *runtime_flags("--cflags", "--libs"),
                      "-Wl,--wrap=clEnqueueNDRangeKernel"]
    return words, libraries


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


class Stage:
    """One version each of some programs, which have the same setting and standard."""

    def __init__(self, name, versions, directory, ledger):
        self.name, self.versions, self.directory, self.ledger = name, versions, directory, ledger

    def fail(self, program, problem, detail=""):
        """Also keeps the version with its caller, and says how to build that."""
        source = self.directory / f"{self.name}-{program.file_name}"
        source.write_text(translation_unit({program: self.versions[program].text}))
        words, libraries = compile_command(program, self.directory, self.name)
        build = " ".join(map(str, [*words, source, *libraries]))
        self.ledger.fail(program, problem,
                         f"{self.versions[program].command}\n  {build} && ./a.out {program.name}",
                         detail)

    def executables(self, programs):
        """Yields executables with the programs in each. Splits a group that does not compile."""
        if not programs:
            return
        first = programs[0]
        source = self.directory / f"{self.name}-{len(programs)}-from-{first.file_name}"
        source.write_text(translation_unit({each: self.versions[each].text for each in programs}))
        executable = source.with_suffix("")
        words, libraries = compile_command(first, self.directory, self.name)
        with self.ledger.timing("compilers"):
            result = run([*words, source, "-o", executable, *libraries], status=None)
        source.unlink()
        if result.returncode == 0:
            yield executable, programs
            executable.unlink()
        elif len(programs) == 1:
            self.fail(first, f"the {self.name} program does not compile",
                      "\n".join(line for line in result.stderr.splitlines() if "error" in line))
        else:
            for group in split(programs, source, result.stderr, self.versions):
                yield from self.executables(group)

    def execute(self, executable, programs, place, **variables):
        """The Outcome of each program that ends, and None for each that Oclgrind cannot finish.

        After a crash, goes on with the next."""
        outcomes, label = {}, f"the {self.name} program, on {place},"
        while programs:
            with self.ledger.timing(place.split()[0]):
                result = run([executable, *(each.name for each in programs[:PROGRAMS_PER_RUN])],
                             status=None, **ENVIRONMENT, **variables)
            lines = [line.split() for line in result.stdout.split("\n")[:-1]]
            outcomes.update((each, Outcome(line[1:-1], int(line[-1])))
                            for each, line in zip(programs, lines))
            reports = re.split(rf"{ANNOUNCEMENT}\w+\n", HARMLESS.sub("", result.stderr))
            reports[:2] = ["".join(reports[:2])]
            for program, report in zip(programs, reports):
                status = result.returncode if program is programs[len(reports) - 1] else 0
                if "Undefined external function: llvm." in report:
                    # Oclgrind cannot interpret all that its own compiler makes.
                    outcomes[program] = None
                elif status == OVER_BUDGET and not report:
                    outcomes[program] = None
                elif status not in (0, OVER_BUDGET) or program not in outcomes and not report:
                    self.fail(program, f"{label} ends early, with status {status}", report)
                elif report:
                    self.fail(program, f"{label} draws a report", report)
            programs = programs[len(reports):]
        return outcomes
