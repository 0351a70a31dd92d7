"""Reads the plans that --show-stage=model,plan prints, and compares the orders that they give.

Two plans may spell one order differently: a loop may be shifted by a constant or by what outer
loops fix. So they are compared by sorting sample instances by their times under each.
"""

import itertools
import random
import re
from collections import namedtuple

# `counters` by statement, and `times` by unit: Python expressions for the unit's time vector.
Plan = namedtuple("Plan", "counters times sizes")
Node = namedtuple("Node", "text children")

FUNCTIONS = {"tile": lambda value, size: value // size * size, "lw_min": min, "lw_max": max,
             "lw_floor_div": lambda value, divisor: value // divisor}
CLUSTERS = 24
# A stage's text ends at the next stage, or at a diagnostic.
STAGE = re.compile(r"^== (\w+) of .*\n((?:(?!== |.*:\d+:\d+: ).*\n)*)", re.M)


def tree_of(lines):
    path = [Node("", [])]
    for line in lines:
        depth = (len(line) - len(line.lstrip())) // 2
        node = Node(line.split("//")[0].strip(), [])
        path[depth].children.append(node)
        path[depth + 1:] = [node]
    return path[0]


def is_unit(node):
    return re.fullmatch(r"(S[\d.]+;)+", node.text)


def members(node):
    """The loops and units directly within the node. Kernels and packs only group them."""
    for child in node.children:
        if is_unit(child) or child.text.startswith("for "):
            yield child
        else:
            yield from members(child)


def value_for(loop, unit):
    header, values = loop.text.split(" = ", 1)
    if re.match(r"S[\d.]+: ", values):
        words = re.split(r"(?:^|, )(S[\d.]+): ", values)
        values = dict(zip(words[1::2], words[2::2]))[unit]
    return f"-({values})" if "falling" in header.split()[2:] else values


def times_within(node, outer=()):
    """Each statement or part of one, with its place and its loop's value at each level."""
    for place, member in enumerate(members(node)):
        if not is_unit(member):
            yield from times_within(member, (*outer, (place, member)))
            continue
        names = member.text.split(";")[:-1]
        time = [each for at, loop in outer for each in (str(at), value_for(loop, names[0]))]
        for index, name in enumerate(dict.fromkeys(names)):
            yield name, [*time, str(place), str(index)]


def read_plans(notes):
    """The plan of each nest, in their order."""
    plans, counters, sizes = [], {}, []
    for stage, text in STAGE.findall(notes):
        if stage == "model":
            counters = {name: re.findall(r"\w+", own)
                        for name, own in re.findall(r"^(S\d+)\[(.*?)\]:", text, re.M)}
            sizes = re.findall(r"\w+", "".join(re.findall(r"^sizes:(.*)", text, re.M)))
        elif stage == "plan":
            tree = tree_of(line for line in text.splitlines() if line.strip())
            plans.append(Plan(counters, dict(times_within(tree)), sizes))
    return plans


def clusters(plan, rng):
    """Lists of instances that lie close together, most of them around the edges of tiles."""
    everything = " ".join(itertools.chain(*plan.times.values()))
    tiles = [int(size) for size in re.findall(r", (\d+)\)", everything)] or [1]
    names = sorted({name for own in plan.counters.values() for name in own})
    for _ in range(CLUSTERS):
        common = rng.choice(tiles) * rng.randrange(4)
        centre = {name: rng.choice([common, rng.choice(tiles) * rng.randrange(4),
                                    rng.randrange(2 * max(tiles))]) for name in names}
        sizes = {name: 4 * max(tiles) + rng.randrange(9) for name in plan.sizes}
        reach = rng.choice([1, 2, max(tiles)])
        yield sizes, sorted({
            (unit, tuple((name, centre[name] + rng.randint(-reach, reach))
                         for name in plan.counters[unit.split(".")[0]]))
            for unit in plan.times for _ in range(16)})


def clock_of(plan):
    """A function from the sizes and an instance to its time."""
    code = {unit: compile(f"({', '.join(time)},)", unit, "eval")
            for unit, time in plan.times.items()}
    return lambda sizes, unit, point: eval(code[unit], FUNCTIONS.copy(), {**sizes, **dict(point)})


def difference(planned, replayed):
    """Describes how two lists of plans differ in their orders, or returns None."""
    if not planned or len(planned) != len(replayed):
        return f"there are {len(planned)} and {len(replayed)} plans"
    for one, other in zip(planned, replayed):
        if not one.times or one.times.keys() != other.times.keys():
            return f"the statements are {sorted(one.times)} and {sorted(other.times)}"
        clocks = clock_of(one), clock_of(other)
        for sizes, instances in clusters(one, random.Random(0)):
            timed = sorted((*(clock(sizes, *each) for clock in clocks), each) for each in instances)
            for early, late in zip(timed, timed[1:]):
                if (early[0] < late[0]) != (early[1] < late[1]):
                    return (f"{early[2]} and {late[2]} have the times {early[0]} and {late[0]} in "
                            f"the plan, but {early[1]} and {late[1]} after the steps")
    return None
