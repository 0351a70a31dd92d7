"""Random affine programs, small enough to enumerate."""

from tests.oracle.program import (RANKS, If, Loop, Program, Reference, Statement, atom, divided,
                                  infix, shifted)

COUNTERS = "ijk"


class Generator:
    def __init__(self, rng):
        self.rng = rng
        self.symbolic = rng.random() < 0.35
        self.variables = rng.sample("AABBUV", 2) + rng.sample("st", rng.choice([0, 0, 0, 1]))

    def affine(self, counters, favourite=None):
        rng = self.rng
        if not counters or rng.random() < 0.08:
            return atom(rng.randint(0, 2))
        expr = atom(favourite if favourite and rng.random() < 0.7 else rng.choice(counters))
        form = rng.random()
        if form < 0.08:
            expr = infix(atom(rng.choice([2, 3])), "*", expr)
        elif form < 0.18:
            expr = infix(expr, rng.choice("+-"), atom(rng.choice(counters)))
        elif form < 0.23:
            expr = infix(atom("n" if self.symbolic else 5), "-", expr)
        elif form < 0.33:
            expr = divided(shifted(expr, rng.randint(-3, 1)), rng.choice("/%"), rng.choice([2, 3]))
        return shifted(expr, rng.choice([-2, -1, -1, 0, 0, 0, 1, 1, 2]))

    def reference(self, counters):
        variable = self.rng.choice(self.variables)
        rank = RANKS[variable]
        favourites = [None] * rank + list(counters)
        return Reference(variable, [self.affine(counters, favourites[at - rank])
                                    for at in range(rank)])

    def statement(self, counters):
        return Statement(self.reference(counters), self.rng.choice(["=", "=", "=", "+=", "*="]),
                         [self.reference(counters) for _ in range(self.rng.choice([0, 1, 1, 2]))])

    def condition(self, counters):
        rng = self.rng
        if rng.random() < 0.2:
            return infix(self.condition(counters), rng.choice(["&&", "||"]),
                         self.condition(counters))
        left = self.affine(counters)
        right = self.affine(counters) if rng.random() < 0.5 else atom(rng.randint(0, 3))
        return infix(left, rng.choice(["<", "<=", ">", ">=", "==", "!="]), right)

    def loop(self, outer):
        rng = self.rng
        low = atom(rng.randint(-1, 2))
        high = shifted(atom("n"), rng.randint(-1, 1)) if self.symbolic else atom(rng.randint(4, 7))
        if outer and rng.random() < 0.35:
            diagonal = shifted(atom(rng.choice(outer)), rng.randint(-1, 1))
            low, high = rng.choice([(diagonal, high), (low, diagonal)])
        if rng.random() < 0.07:
            high = divided(shifted(high, 3), "/", 2)
        counter = COUNTERS[len(outer)]
        step = rng.choice([1, 1, 1, 1, 1, 2, 3, -1, -1, -2])
        start, end, tests = (low, high, ["<", "<="]) if step > 0 else (high, low, [">", ">="])
        return Loop(counter, start, infix(atom(counter), rng.choice(tests), end), step)

    def guarded_statement(self, counters):
        if self.rng.random() < 0.8:
            return self.statement(counters)
        otherwise = [self.statement(counters)] if self.rng.random() < 0.5 else []
        return If(self.condition(counters), [self.statement(counters)], otherwise)

    def imperfect_nest(self, outer, depth):
        if depth == 0:
            return self.guarded_statement(outer)
        loop = self.loop(outer)
        counters = outer + loop.counter
        loop.body = [self.imperfect_nest(counters, depth - 1)]
        if self.rng.random() < 0.1:
            loop.body = [If(self.condition(counters), loop.body, [self.statement(counters)])]
        if self.rng.random() < 0.45:
            sibling = self.imperfect_nest(counters, self.rng.randrange(min(depth, 2)))
            loop.body.insert(self.rng.randrange(2), sibling)
        return loop

    def depth(self, least):
        return self.rng.choice([least, 2, 2, 2] + [3] * (1 if self.symbolic else 3))


def any_program(rng):
    generator = Generator(rng)
    if rng.random() < 0.08:
        generator.variables += "st"
        return Program([generator.statement("") for _ in range(rng.randint(2, 7))], False)
    body = [generator.imperfect_nest("", generator.depth(1))]
    if rng.random() < 0.3:
        body.insert(rng.randrange(2),
                    generator.statement("") if rng.random() < 0.5
                    else generator.imperfect_nest("", 1))
    return Program(body, generator.symbolic)


def perfect_nest(rng):
    """A nest in which something runs."""
    generator = Generator(rng)
    counters = COUNTERS[:generator.depth(2)]
    body = [generator.guarded_statement(counters) for _ in range(rng.choice([1, 1, 2]))]
    for depth in reversed(range(len(counters))):
        loop = generator.loop(counters[:depth])
        loop.body, body = body, [loop]
    program = Program(body, generator.symbolic)
    return program if any(program.instances(6)) else perfect_nest(rng)
