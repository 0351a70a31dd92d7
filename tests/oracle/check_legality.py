"""Checks the verdicts, witnesses and skew hints of `transform` by brute force on random nests."""

import re
import shlex
from collections import Counter

from tests.harness import loopwright, step_options
from tests.oracle import options as command_line
from tests.oracle.affine_generator import perfect_nest
from tests.oracle.conflicts import (KINDS, binds, carrier, conflicts, directions, distances,
                                    exposures)
from tests.oracle.steps import Order, Step, random_steps
from tests.oracle.witnesses import assignments, claimed_history, find_access

LISTS_PER_NEST = 3
REFUSAL = re.compile(
    r"error: .* would (?:reverse|race on) an? (?P<kind>\w+) dependence on '(?P<variable>\w+)' "
    r"\[loopwright-illegal\]\n"
    r".*:(?P<source_line>\d+):\d+: note: (?P=variable)(?P<subscripts>\S*) is "
    r"(?P<source_verb>\w+) here at \((?P<source_at>.*?)\)(?P<fixed>.*)\n"
    r".*:(?P<sink_line>\d+):\d+: note: and (?P<sink_verb>\w+) here at \((?P<sink_at>.*?)\): "
    r"distance \((?P<distance>.*?)\), direction \((?P<direction>.*?)\)\n")


def is_illegal(program, steps, rounds):
    order = Order(program.loops, steps)
    sizes = [n for each in rounds for n in each]
    exposed = set().union(*(exposures(program, n) for n in sizes))
    return any(order.breaks(source.values, sink.values)
               and binds(source.reference.variable, carrier(source, sink), exposed)
               for n in sizes for source, sink in conflicts(program, n))


def witness_fault(program, steps, message):
    """A true witness proves the steps illegal, at whatever size it needs."""
    claim = REFUSAL.search(message)
    if not claim:
        return "the refusal has no witness"
    fixed = assignments(claim["fixed"])
    history = claimed_history(program, claim, fixed)

    def find(end, given):
        return find_access(history, int(claim[f"{end}_line"]), claim[f"{end}_verb"],
                           {**given, **assignments(claim[f"{end}_at"])})

    # Loops around the named ones are in one iteration for both ends, and are not in the vectors.
    source = find("source", fixed)
    sink = source and find("sink", source.values)
    if not source or not sink:
        return "the witness's iterations do not both touch that element"
    if source.instance >= sink.instance or KINDS.get((source.writes, sink.writes)) != claim["kind"]:
        return "the witness is not a dependence of that kind"
    if not Order(program.loops, steps).breaks(source.values, sink.values):
        return "the steps keep the witness in order"
    vector = distances(source, sink)[-len(assignments(claim["source_at"])):]
    distance = ",".join(str(int(each)) if each == int(each) else "*" for each in vector)
    if (claim["distance"], claim["direction"]) != (distance, ",".join(directions(vector))):
        return f"the witness's distance is ({distance})"
    return None


def hint_fault(program, steps, message):
    hint = re.search(r"note: (.*) first would make it legal", message)
    if not hint:
        return None
    skews = [Step("skew", [inner, outer], {outer: int(factor)})
             for inner, outer, factor in re.findall(r"skew\((\w+),(\w+):(-?\d+)\)", hint[1])]
    if is_illegal(program, skews + steps, program.size_rounds()[:2]):
        return "the hinted skews do not make it legal"
    return None


def verdict_fault(program, steps, result):
    if result.returncode == 0:
        return "accepted, but illegal" if is_illegal(program, steps,
                                                     program.size_rounds()[:2]) else None
    if result.returncode != 1 or result.stdout:
        return f"exit status {result.returncode}"
    return witness_fault(program, steps, result.stderr) or hint_fault(program, steps, result.stderr)


def check(options, directory):
    statuses = Counter()
    for program, path, rng in command_line.written_programs(options, directory, perfect_nest):
        for _ in range(LISTS_PER_NEST):
            steps = random_steps(rng, [loop.counter for loop in program.loops])
            result = loopwright("transform", path, *step_options(steps), status=None)
            statuses[result.returncode] += 1
            if fault := verdict_fault(program, steps, result):
                yield (f"transform {path} {shlex.join(step_options(steps))}: {fault}\n"
                       f"{program.text}{result.stderr}")
    print(f"{statuses[0]} lists of steps applied, {statuses[1]} refused")


if __name__ == "__main__":
    command_line.main(check, command_line.parser(__doc__, 50).parse_args())
