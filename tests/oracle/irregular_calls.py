"""Random calls of irregular functions, in the form that the driver reads.

A trial run finds the memory that each call touches, and drops those with undefined behaviour.
"""

from collections import namedtuple

from tests.harness import EXACT, build, run
from tests.oracle.irregular_driver import FILLS, TRACING, TYPES, driver_of
from tests.oracle.irregular_generator import SIZES

EDGES = [0, 1, 2, 3, 7, 8, 9, 31, 32, 33, 63, 64, 65]
STYLES = ["friendly"] * 3 + ["edge"] * 12 + ["special"] * 5 + ["hostile"] * 10 + ["long"] * 2
TRAPS = ["-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error"]

# An array lies `shift` elements into the block of the array `owner`, whose `fill` that has.
Argument = namedtuple("Argument", "owner shift type fill bound")
Call = namedtuple("Call", "function style sizes arguments extents")


def sizes_for(rng, style):
    n, m = rng.choice([70, 131, 300, 1100]), rng.choice([4, 9, 19, 37])
    if style == "long":
        n, m = rng.choice([16384, 16385, 33000, 50001]), rng.choice([1, 2, 3])
    elif style != "friendly" and rng.random() < 0.8:
        n, m = rng.choice(EDGES + [300]), rng.choice(EDGES + [3, 5, 8, 9])
    elif n > 300:
        m = rng.choice([4, 9])
    return dict(zip(SIZES, [n, m, rng.choice([1, 1, 2, 3]), rng.randrange(3), rng.randint(1, 3),
                            rng.choice([0, 1, 1, 2])]))


def draw_call(function, style):
    rng, arguments = function.rng, []
    sizes = sizes_for(rng, style)
    hostile = style == "hostile" and not function.has_pragma
    if hostile and rng.random() < 0.2:
        sizes["stride"] = rng.choice([0, -1])
    for owner, array in enumerate(function.arrays):
        if array.holds == "data":
            odd = ["special", "special", "zeros"] if style in ("special", "long") else []
            fill = rng.choice(["mixed"] * 2 + odd + ["same", "spike"] * (style != "friendly"))
            bound = rng.choice([0, sizes["n"] - 1, sizes["m"] - 1, sizes["n"] * sizes["m"] - 1])
        elif array.holds == "starts":
            fill, bound = rng.choice(["starts"] * 3 + ["random"] * hostile), rng.choice([1, 4, 11])
        else:
            fill = rng.choice(["random", "random", "rising"] + ["outside"] * 2 * hostile)
            bound = rng.choice([sizes[array.holds]] * 4 + [1])
        arguments.append(Argument(owner, 0, array.type, fill, bound))
    pairs = [(one, other) for one, written in enumerate(function.arrays) if written.written
             for other, array in enumerate(function.arrays)
             if one != other and array.type == written.type]
    if hostile and pairs and rng.random() < 0.8:
        one, other = rng.choice(pairs)
        n, m = sizes["n"], sizes["m"]
        shift = rng.choice([0, 0, 1, 2, 9, m, n // 2, n - 1, n, n * m - 1]) * rng.choice([1, -1])
        arguments[one] = arguments[other]._replace(shift=shift)
    return Call(function, style, sizes, arguments, [(0, 0)] * len(arguments))


class Calls:
    """`calls` has those with defined behaviour, by their numbers. `driver` makes them."""

    def __init__(self, functions, directory):
        self.functions, self.directory = functions, directory
        self.driver, source = directory / "driver.o", directory / "driver.c"
        source.write_text(driver_of(functions))
        run(["gcc", *EXACT, "-c", source, "-o", self.driver])
        trial = directory / "trial.c"
        trial.write_text(TRACING + "".join(each.traced() for each in functions))
        program = build(directory / "trial", "-O0", "-w", *TRAPS, trial, self.driver)
        self.calls = dict(enumerate(draw_call(each, style)
                                    for each in functions for style in STYLES))
        self.drawn = len(self.calls)
        lines = run([program, self.script(functions), "trial"]).stdout.splitlines()
        self.calls = {number: self.calls[number]._replace(extents=[*zip(ends[::2], ends[1::2])])
                      for number, *ends in ([*map(int, each.split())] for each in lines)}

    def script(self, functions):
        """A file with the calls of these functions."""
        lines = []
        for number, call in self.calls.items():
            if call.function in functions:
                words = [number, self.functions.index(call.function), *call.sizes.values(),
                         len(call.arguments)]
                for each, extent in zip(call.arguments, call.extents):
                    words += [each.owner, each.shift, TYPES.index(each.type),
                              FILLS.index(each.fill), each.bound, *extent]
                lines.append(" ".join(map(str, words)) + "\n")
        path = self.directory / f"{functions[0].name if len(functions) == 1 else 'all'}.calls"
        path.write_text("".join(lines))
        return path
