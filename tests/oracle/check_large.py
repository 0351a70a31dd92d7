"""Optimizes, transforms and offloads large random functions, and compares their results and `errno`
bit for bit. Each must take the path that the tool has for its kind of size."""

import json
import re
import shlex
from collections import Counter

from tests.harness import (EXACT, SANITIZED_OPENMP, UNCACHED, build, build_offloaded, commands,
                           loopwright, run, run_threaded)
from tests.oracle import large_generator as large
from tests.oracle import options as command_line
from tests.oracle.driver import counting


def took_its_path(function, result):
    """Judges by the output of `optimize`, its steps and its model."""
    code, notes = result.stdout, result.stderr
    if isinstance(function, (large.Flags, large.FlaggedRows)):
        return re.search(r"^  may (read|write) ", notes, re.M)
    if isinstance(function, large.LongBody):
        return "bundle(32)" in notes
    if isinstance(function, large.Chain):
        # Some temporaries are merged into their users, but not all.
        return 2 < len(re.findall(r"^S\d+\[", notes, re.M)) < function.text.count(";")
    if isinstance(function, large.Offsets):
        return "b_from" in code
    if isinstance(function, large.Rows):
        # Each row of a box is tested for being one of some part.
        tests_rows = re.search(r"for \(long long row.*\n\s*if \(.* \|\| ", code)
        return tests_rows or function.form == "columns"
    # Of the facts, only the one that has no cases is left.
    return "\nknown: { m <= 99 }\n" in notes


def refused(function, notes, verdict):
    return any(not (function.excuse and re.search(function.excuse, reason))
               for reason in re.findall(f"{verdict}: (.*)", notes))


def lines_of(output):
    """The hash of each call's results, and whether the new loops ran, by function and call."""
    return {(name, int(call)): (hashed, ran != "0")
            for name, call, hashed, ran in map(str.split, output.splitlines())}


class Comparison:
    def __init__(self, functions, directory):
        self.directory, self.driver = directory, directory / "driver.o"
        source = self.write("driver", [large.driver_of(functions)])
        run(["gcc", *EXACT, "-O0", "-c", source, "-o", self.driver])
        self.functions = functions
        program = build(directory / "before", "-O0", *self.sources("before", {}))
        self.expected = lines_of(run([program, *(each.name for each in functions)]).stdout)

    def write(self, name, texts):
        path = self.directory / f"{name}.c"
        path.write_text("\n".join(texts))
        return path

    def sources(self, name, texts):
        return [self.driver,
                self.write(name, [texts.get(each, each.text) for each in self.functions])]

    def failures(self, results, execute):
        """`execute` runs the functions with the given names. Returns their lines at the end."""
        actual = {}
        try:
            actual = lines_of(execute(*(each.name for each in results)))
        except AssertionError:
            # Alone, each shows whether it is the one that crashes.
            for function, result in results.items():
                try:
                    actual.update(lines_of(execute(function.name)))
                except AssertionError as crash:
                    yield f"{shlex.join(result.args)} crashes: {str(crash)[:1500]}"
        for function, result in results.items():
            if wrong := [f"{call} ({large.CALLS[call]})" for (name, call), line in actual.items()
                         if name == function.name and line[0] != self.expected[name, call][0]]:
                yield f"{shlex.join(result.args)} differs in the calls {', '.join(wrong)}"
        return actual

    def threaded(self, name, results, texts):
        program = build(self.directory / name, "-O0", *SANITIZED_OPENMP, *self.sources(name, texts))
        return (yield from self.failures(results, lambda *names: run_threaded(program, *names)))


def check_optimized(comparison, paths):
    results = {}
    for function, path in paths.items():
        result = loopwright("optimize", path, "--always", "--explain", "--show-stage=model",
                            f"--vector-bytes={function.rng.choice([16, 32, 64])}",
                            "--cache-kib=1,8", status=None)
        if result.returncode != 0 or refused(function, result.stderr, "left as it is"):
            yield f"{shlex.join(result.args)}\n{result.stderr[-600:]}"
            continue
        results[function] = result
        if not took_its_path(function, result):
            yield f"{shlex.join(result.args)} misses the path for {type(function).__name__}"
    texts = {each: counting(each.name, result.stdout) for each, result in results.items()}
    actual = yield from comparison.threaded("optimized", results, texts)
    for function, result in results.items():
        if not actual.get((function.name, large.CALLS.index("friendly")), ("", True))[1]:
            yield f"{shlex.join(result.args)} runs the original loops in a friendly call"
        # Loops this short may well give the right results in spite of a race.
        if wrong := [call for call in function.collisions
                     if actual.get((function.name, call), ("", False))[1]]:
            yield f"{shlex.join(result.args)} misses that a and b overlap in the calls {wrong}"


def check_transformed(comparison, paths):
    results = {}
    for function, path in paths.items():
        for step in function.rng.sample(function.steps, len(function.steps)):
            result = loopwright("transform", path, "--step", step.format(line=function.line),
                                status=None)
            if result.returncode == 0:
                results[function] = result
                break
            if result.returncode != 1 or "limit of work" in result.stderr:
                yield f"{shlex.join(result.args)}\n{result.stderr[-600:]}"
    if 2 * len(results) < len(paths):
        yield f"only {len(results)} functions were transformed"
    yield from comparison.threaded("transformed", results,
                                   {each: result.stdout for each, result in results.items()})


def check_offloaded(comparison, paths):
    results, launched = {}, Counter()
    for function, path in paths.items():
        result = loopwright("offload", path, "--always",
                            f"--device={function.rng.choice(['cpu', 'gpu'])}", status=None)
        if result.returncode != 0 or refused(function, result.stderr, "stays on the host"):
            yield f"{shlex.join(result.args)}\n{result.stderr[-600:]}"
        elif "remark: offloaded" in result.stderr:
            results[function] = result
    program = build_offloaded(comparison.directory / "offloaded", "-O0", *comparison.sources(
        "offloaded", {each: result.stdout for each, result in results.items()}))
    trace = comparison.directory / "trace.json"
    for transfers in ("auto", "copy"):
        def execute(*names):
            # A garbage offset behind a flag can ask for too large a buffer. The host then steps in.
            trace.write_text("[]")
            output = run([program, *names], LOOPWRIGHT_DEVICE="cpu", LOOPWRIGHT_TRACE=trace,
                         LOOPWRIGHT_TRANSFERS=transfers, **UNCACHED).stdout
            launched.update(each["args"]["region"].split(".")[0]
                            for each in commands(json.loads(trace.read_text()), "kernel"))
            return output
        for failure in comparison.failures(results, execute):
            yield f"with LOOPWRIGHT_TRANSFERS={transfers}, {failure}"
    for function, result in results.items():
        if not function.may_never_launch and not launched[function.name]:
            yield f"{shlex.join(result.args)} launched nothing"


STAGES = {"optimize": check_optimized, "transform": check_transformed, "offload": check_offloaded}


def check(options, directory):
    functions = large.large_functions(command_line.generators(options))
    comparison = Comparison(functions, directory)
    paths = {each: comparison.write(each.name, [each.text]) for each in functions}
    for stage in [options.command] if options.command else STAGES:
        yield from STAGES[stage](comparison, paths)


if __name__ == "__main__":
    parser = command_line.parser(__doc__, 2 * len(large.KINDS))
    parser.add_argument("--command", choices=STAGES, help="only this command")
    command_line.main(check, parser.parse_args())
