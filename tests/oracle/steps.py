"""Random steps, and the order in which a list of steps runs the iterations of a perfect nest."""

import math
from collections import namedtuple
from dataclasses import dataclass
from typing import Callable


class Step(namedtuple("Step", "name loops numbers")):
    """`numbers` are the tile sizes or the skew factor, by loop."""

    def __str__(self):
        arguments = [f"{loop}:{self.numbers[loop]}" if loop in self.numbers else loop
                     for loop in self.loops]
        return f"{self.name}({','.join(arguments)})"


def random_steps(rng, loops):
    """One to three steps on the named loops, which are nested outermost first."""
    loops, tiled, steps = list(loops), False, []
    for _ in range(rng.choice([1, 1, 2, 2, 3])):
        names = ["reverse"] + ["tile"] * (0 if tiled else 2)
        if len(loops) > 1:
            names += ["interchange", "interchange", "permute"] + ["skew"] * (0 if tiled else 2)
        name = rng.choice(names)
        count = {"reverse": 1, "tile": rng.randint(1, len(loops)), "permute": len(loops)}
        chosen = rng.sample(loops, count.get(name, 2))
        numbers = {}
        if name == "skew":
            chosen.sort(key=loops.index, reverse=True)
            numbers = {chosen[1]: rng.choice([1, 1, 2, -1])}
        elif name == "tile":
            numbers = {loop: rng.choice([2, 3, 4]) for loop in chosen}
            loops += [f"{loop}.tile" for loop in chosen]
            tiled = True
        steps.append(Step(name, chosen, numbers))
    if rng.random() < 0.3:
        if not tiled and rng.random() < 0.5:
            steps.clear()
        steps.append(Step("parallel", [rng.choice(loops)], {}))
    return steps


def random_restructuring(rng, chains, arrays):
    """Steps that `Order` does not follow, as they split, join or copy loops. `chains` holds the
    loops around each statement."""
    chain = rng.choice(chains)
    loop, inner = rng.choice(chain), chain[-1]
    neighbours = [pair for first, second in zip(chains, chains[1:])
                  for pair in [(a, b) for a, b in zip(first, second) if a != b][:1]]
    choices = [[Step("unroll-jam", [loop], {loop: rng.choice([2, 3, 4])})],
               [Step("distribute", [loop], {})],
               [Step("vectorize", [inner], {})],
               [Step("unroll-jam", [loop], {loop: 2}), Step("parallel", [loop], {})],
               [Step("tile", chain, dict.fromkeys(chain, rng.choice([3, 8]))),
                Step("pack", [rng.choice(arrays), f"{loop}.tile"], {})],
               [Step("pack", [rng.choice(arrays), loop], {}), Step("parallel", [inner], {})]]
    if len(chain) > 1:
        choices += [[Step("wavefront", chain[-2:], {}), Step("parallel", [chain[-2]], {})],
                    [Step("skew", [inner, chain[-2]], {chain[-2]: 1}),
                     Step("unroll-jam", [chain[-2]], {chain[-2]: 3})],
                    [Step("unroll-jam", [chain[0]], {chain[0]: 2}), Step("vectorize", [inner], {})]]
    for first, second in neighbours * 3:
        shift = [Step("shift", [second], {second: rng.choice([1, 2, 4])})] * rng.randint(0, 1)
        choices.append([*shift, Step("fuse", [first, second], {})])
    return rng.choice(choices)


@dataclass
class Level:
    name: str
    value: Callable
    sign: int
    stride: int
    parallel: bool = False


class Order:
    def __init__(self, loops, steps):
        self.levels = [Level(loop.counter, lambda values, name=loop.counter: values[name],
                             1 if loop.step > 0 else -1, abs(loop.step)) for loop in loops]
        for step in steps:
            self._apply(step)

    def _apply(self, step):
        by_name = {level.name: level for level in self.levels}
        named = [by_name[loop] for loop in step.loops]
        places = sorted(self.levels.index(level) for level in named)
        if step.name == "reverse":
            named[0].sign *= -1
        elif step.name == "parallel":
            named[0].parallel = True
        elif step.name == "skew":
            inner, outer = named[0].value, named[1].value
            factor = step.numbers[step.loops[1]]
            named[0].value = lambda values: inner(values) + factor * outer(values)
            named[0].stride = math.gcd(named[0].stride, factor * named[1].stride)
        elif step.name == "tile":
            points = [self.levels[place] for place in places]
            self.levels[places[0]:places[0]] = [self._tiles(level, step.numbers[level.name])
                                                for level in points]
        else:
            if step.name == "interchange":
                named = [self.levels[place] for place in reversed(places)]
            for place, level in zip(places, named):
                self.levels[place] = level

    @staticmethod
    def _tiles(level, size):
        """Tiles start at multiples of their span."""
        value, span = level.value, size * level.stride
        return Level(f"{level.name}.tile", lambda values: value(values) // span, level.sign, span)

    def breaks(self, source, sink):
        """Whether the iteration `sink` no longer surely runs after `source`, or with it."""
        for level in self.levels:
            if ahead := (level.value(sink) - level.value(source)) * level.sign:
                return ahead < 0 or level.parallel
        return False
