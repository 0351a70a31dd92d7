"""Compares `deps --format=json`, in both its forms, with brute force on random programs."""

import json

from tests.harness import loopwright
from tests.oracle import options as command_line
from tests.oracle.affine_generator import any_program
from tests.oracle.conflicts import (KINDS, binds, carrier, conflicts, directions, distances,
                                    exposures)


class Expected:
    """What the sizes seen so far show."""

    def __init__(self, program, direct):
        self.program, self.direct = program, direct
        self.distances = {}
        self.carriers, self.exposed = set(), set()

    def add_size(self, n):
        self.exposed |= exposures(self.program, n)
        examples = {(source.reference, source.writes, sink.reference, sink.writes,
                     distances(source, sink)): (source, sink)
                    for source, sink in conflicts(self.program, n, self.direct)}
        for (*_, vector), (source, sink) in examples.items():
            key = (KINDS[source.writes, sink.writes], source.reference.variable,
                   source.statement.name, source.reference.text,
                   sink.statement.name, sink.reference.text, directions(vector))
            known = self.distances.setdefault(key, vector)
            self.distances[key] = tuple(int(new) if new == old == int(new) else None
                                        for new, old in zip(vector, known))
            self.carriers.add((source.reference.variable, carrier(source, sink)))

    def facts(self):
        result = {(*key, vector, "exact") for key, vector in self.distances.items()}
        for each in self.program.statements:
            result.add((each.name, each.line, "out", each.target.text))
            result |= {(each.name, each.line, "in", read.text) for read in each.reads}
        if not self.direct:
            serial = {loop for name, loop in self.carriers if binds(name, loop, self.exposed)}
            result |= {(loop.counter, loop.line, "parallel", loop not in serial)
                       for loop in self.program.loops}
        return result


def reported_facts(report, direct):
    result = set()
    for region in report["regions"]:
        result |= {(each["kind"], each["variable"], each["source"], each["source_reference"],
                    each["sink"], each["sink_reference"], tuple(each["direction"]),
                    tuple(each["distance"]), "exact" if each["exact"] else "inexact")
                   for each in region["dependences"]}
        result |= {(each["id"], each["line"], side, text) for each in region["statements"]
                   for side in ("in", "out") for text in each[side]}
        if not direct:
            result |= {(loop["counter"], loop["line"], "parallel", loop["parallel"])
                       for loop in region["loops"]}
    return result


def differences(program, path, direct):
    # What is judged here is the answer, however much work it takes.
    result = loopwright("deps", path, "--format=json", "--effort=30", *["--direct"] * direct,
                        status=None)
    if result.returncode != 0:
        return [f"exit status {result.returncode}: {result.stderr}"]
    report = json.loads(result.stdout)
    if report["skipped"] or len(report["regions"]) != 1:
        return [f"not one region; skipped: {report['skipped']}"]
    reported = reported_facts(report, direct)
    expected = Expected(program, direct)
    for sizes in program.size_rounds():
        for n in sizes:
            expected.add_size(n)
        if expected.facts() == reported:
            return []
    return sorted([f"missing  {fact}" for fact in expected.facts() - reported]
                  + [f"spurious {fact}" for fact in reported - expected.facts()])


def check(options, directory):
    for program, path, _ in command_line.written_programs(options, directory, any_program):
        for direct in (False, True):
            if found := differences(program, path, direct):
                yield "\n".join([f"deps {path}{' --direct' * direct}", program.text, *found[:12]])


if __name__ == "__main__":
    command_line.main(check, command_line.parser(__doc__, 60).parse_args())
