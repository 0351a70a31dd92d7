"""Finds dependences by brute force: runs a program, and pairs the accesses to each element."""

import functools
from collections import defaultdict, namedtuple

from tests.oracle.program import RANKS

Access = namedtuple("Access", "instance statement values reference writes")
KINDS = {(True, False): "flow", (False, True): "anti", (True, True): "output"}


def histories(program, n):
    """Each element's accesses in order. An instance reads before it writes."""
    result = defaultdict(list)
    for instance, (statement, values) in enumerate(program.instances(n)):
        touched = [(each, False) for each in statement.reads] + [(statement.target, True)]
        for reference, writes in touched:
            result[reference.element(values)].append(
                Access(instance, statement, values, reference, writes))
    return result


def conflicts(program, n, direct=False):
    """Pairs of accesses to one element by different instances, at least one of them a write."""
    for history in histories(program, n).values():
        earlier, earlier_writes = [], []
        for sink in history:
            for source in earlier if sink.writes else earlier_writes:
                if source.instance != sink.instance:
                    yield source, sink
            if sink.writes and direct:
                earlier, earlier_writes = [], []
            earlier.append(sink)
            if sink.writes:
                earlier_writes.append(sink)


def exposures(program, n):
    """Each scalar with each loop in which it is read before that iteration has written it.

    In any other loop, every iteration can have a copy of its own."""
    result = set()
    for (variable, *subscripts), history in histories(program, n).items():
        write = None
        for access in [] if subscripts else history:
            if access.writes:
                write = access
                continue
            vector = distances(write, access) if write else ()
            same = next((at for at, each in enumerate(vector) if each), len(vector))
            result |= {(variable, loop) for loop in access.statement.loops[same:]}
    return result


def carrier(source, sink):
    loops = shared_loops(source.statement, sink.statement)
    return next((loop for loop, each in zip(loops, distances(source, sink)) if each), None)


def binds(variable, loop, exposed):
    """Whether a conflict that the loop carries remains when scalars are made private."""
    return RANKS[variable] > 0 or loop is None or (variable, loop) in exposed


@functools.cache
def shared_loops(first, second):
    return [a for a, b in zip(first.loops, second.loops) if a is b]


def distances(source, sink):
    """In iterations. Fractions arise where a strided loop starts at different values."""
    return tuple([(sink.values[loop.counter] - source.values[loop.counter]) / loop.step
                  for loop in shared_loops(source.statement, sink.statement)])


def directions(vector):
    return tuple("<" if each > 0 else ">" if each < 0 else "=" for each in vector)
