"""Random functions of the shapes that the planner has a strategy for, besides products: stencils in
time loops, in-place sweeps, factorisations and solves, and sums along rows."""

from tests.oracle.function_generator import REALS, Function, offset


class ShapedFunction(Function):
    def body(self):
        self.kind = self.types["c"]
        self.rng.choice([self.stencil, self.sweep, self.factorisation, self.sums])()

    def loop(self, name, low, end, falling=False):
        declared = "" if self.outer_counters else "int "
        if falling:
            return f"for ({declared}{name} = {end} - 1; {name} >= {low}; {name}--)"
        return f"for ({declared}{name} = {low}; {name} < {end}; {name}++)"

    def neighbours(self, arrays, reach):
        def one():
            row, column = (offset(name, self.rng.randint(-reach, reach)) for name in "ij")
            return self.element(self.rng.choice(arrays), row, column), self.kind
        return self.value([one() for _ in range(self.rng.randint(2, 4))], self.kind)

    def pass_over(self, target, sources, falling=(False, False)):
        reach = self.rng.choice([1, 1, 2])
        self.add([], self.loop("i", reach, f"n - {reach}", falling[0]))
        self.add([], self.loop("j", reach, f"{self.rng.choice('nnm')} - {reach}", falling[1]))
        self.add([], f"{self.element(target, 'i', 'j')} = {self.neighbours(sources, reach)};")

    def stencil(self):
        self.add([], self.loop("k", 0, "m / 3", self.rng.random() < 0.2) + " {")
        if self.rng.random() < 0.3:
            self.add([], f"{self.loop('j', 0, 'n')} {self.element('a', 0, 'j')} = v[k];")
        order = self.rng.choice(["ba", "bca"])
        for target, source in zip(order, "a" + order):
            self.pass_over(target, source)
        self.add([], "}")

    def sweep(self):
        if self.rng.random() < 0.6:
            self.add([], self.loop("k", 0, "m / 4"))
        self.pass_over("a", "aaab", [self.rng.random() < 0.2 for _ in "ij"])

    def update(self, target, left, right):
        if self.kind in REALS:
            return f"{target} -= {left} * 0.01f * {right};"
        return f"{target} = {left} + {right} < {target} ? ({left} + {right}) % 50 : {target};"

    def factorisation(self):
        rng, a = self.rng, lambda row, column: self.element("a", row, column)
        b = self.element("b", "i", "j")
        shrink = "* 0.75f" if self.kind in REALS else "% 17"
        form = rng.choice(["right", "factor", "left", "solve", "closure"])
        if form in ("right", "factor"):
            factor = a("i", "k") if form == "right" else "factor"
            self.add([], f"{self.loop('k', 0, 'n')} {self.loop('i', 'k + 1', 'n')} {{")
            self.add([], f"{self.kind + ' ' if form == 'factor' else ''}{factor} = "
                         f"({a('i', 'k')} + {a('k', 'k')}) {shrink};")
            self.add([], self.loop("j", rng.choice(["k + 1", "k + 1", "k"]), "n"))
            self.add([], self.update(a("i", "j"), factor, a("k", "j")) + " }")
        elif form == "left":
            start = rng.choice([None, a("i", "j"), "0"])
            total = "sum" if start else a("i", "j")
            self.add([], f"{self.loop('i', 0, 'n')} {self.loop('j', 0, 'i + 1')} {{")
            if start:
                self.add([], f"{self.kind} sum = {start};")
            self.add([], f"{self.loop('k', 0, 'j')} {self.update(total, a('i', 'k'), a('j', 'k'))}")
            rest = f" + {a('i', 'j')}" * (start == "0")
            self.add([], f"if (i == j) {a('i', 'i')} = {total} {shrink};")
            self.add([], f"else {a('i', 'j')} = ({total} + {a('j', 'j')}{rest}) {shrink}; }}")
        elif form == "solve":
            falling = rng.random() < 0.5
            rows = self.loop("i", 0, "k") if falling else self.loop("i", "k + 1", "n")
            self.add([], f"{self.loop('k', 0, 'n', falling)} {rows} {self.loop('j', 0, 'm')}")
            self.add([], self.update(b, a("i", "k"), self.element("b", "k", "j")))
        else:
            self.add([], " ".join(self.loop(name, 0, "n") for name in "kij"))
            self.add([], self.update(a("i", "j"), a("i", "k"), a("k", "j")))

    def sums(self):
        rng = self.rng
        end = rng.choice(["n", "m", "i"])
        other = rng.choice([self.element("b", 0, "j"), "v[j]" if end == "i" else "2"])
        self.add([], f"{self.loop('i', 0, 'n')} {{ {self.kind} sum = v[i];")
        self.add([], self.loop("j", 0, end))
        self.add([], self.update("sum", self.element("a", *rng.sample("ij", 2)), other))
        self.add([], "v[i] = sum; }")


def shaped_functions(generators):
    return [ShapedFunction(name, rng, "shaped") for name, rng in generators]
