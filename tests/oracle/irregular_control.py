"""Random statements that change only an iteration's own scalars: tests, loops, jumps and calls."""

import re

from tests.oracle.irregular_values import FLOATS, Position, Values


def indented(lines):
    return ["  " + each for each in lines]


def braced(head, lines, tail=""):
    return [f"{head} {{".lstrip(), *indented(lines), "}" + tail]


class Control(Values):
    """Each statement is a list of lines. Each of `jumps` writes one that is allowed in its place.

    A subclass adds the `effects`.
    """

    def __init__(self, name, rng, themes):
        super().__init__(rng, themes)
        self.name, self.callees = name, []
        # The variables that are declared at the top of the function, and are set before each use.
        self.hoisted, self.hoists = [], self.chance(0.3)
        self.in_callee = False
        self.loops_left, self.callees_left = 3, 2

    def declared(self, name):
        """What stands in front of the `=` that gives the variable its first value."""
        if self.hoists and not self.in_callee:
            self.hoisted.append(name)
            return name
        return f"{self.types[name]} {name}"

    def parameters(self, lines):
        words = set(re.findall(r"\w+", "\n".join(lines)))
        return [each for each in self.types if each in words]

    def temporary(self, kind=None):
        kind = kind or self.some_type()
        value, name = self.value(kind, self.pick(0, 1, 2)), self.fresh("t", kind)
        self.scalars.append(name)
        self.temporaries.append(name)
        return [f"{self.declared(name)} = {value};"]

    def folded(self, value, kind):
        """Adds the value to a temporary, so that it is not dead."""
        name = self.rng.choice(self.temporaries)
        if kind in FLOATS and self.types[name] not in FLOATS:
            value = f"{value} > 1"
        return f"{name} += {value};"

    def update(self):
        name = self.rng.choice(self.temporaries)
        kind = self.types[name]
        value = self.value(kind, self.pick(0, 1, 1, 2))
        half = f"{name} * 0.5{'f' * (kind == 'float')}" if kind in FLOATS else f"{name} / 2"
        return [self.pick(f"{name} += {value};", f"{name} -= {value};",
                          f"{name} = {half} + {value};")]

    def block(self, depth, jumps):
        with self.scope():
            lines = self.temporary() if self.chance(0.25) else []
            own = self.temporaries[-1] if lines else None
            for _ in range(self.pick(1, 1, 2)):
                lines += self.statement(depth - 1, jumps)
        return lines + ([self.folded(own, self.types[own])] if own else [])

    def statement(self, depth, jumps):
        options = [self.update] * 2
        if "guards" in self.themes:
            options += [self.under_guard] * 2
        if "calls" in self.themes:
            options += [self.called] * 2
        if jumps and self.themes & {"control", "calls"}:
            options += [lambda: self.jump(self.rng.choice(jumps)())] * 2
        if depth > 0 and self.themes & {"control", "switch"}:
            options += [lambda: self.branch(depth, jumps)] * 2
        if depth > 0 and "switch" in self.themes:
            options += [lambda: self.switch(depth, jumps)] * 3
        if depth > 0 and self.loops_left:
            options += [lambda: self.loop(depth, jumps)] * 4
        if not self.in_callee:
            options += self.effects()
        return self.rng.choice(options)()

    def jump(self, jump):
        """A compiler drops a test that decides nothing, and with it the flags that it raises."""
        if jump == "continue" or self.chance(0.2):
            return braced(f"if ({self.test()})", [*self.update(), f"{jump};"])
        return [f"if ({self.test()}) {jump};"]

    def called(self):
        kind = self.some_type()
        return [self.folded(self.callee(kind), kind)]

    def under_guard(self):
        kind = self.some_type()
        if self.chance(0.15):
            # This call does fail at times. It stands alone, so the order of failures is fixed.
            call = self.call(self.pick("log", "sqrt"), self.real, self.load(self.real))
            return [f"if ({self.test()}) {self.folded(call, self.real)}"]
        test, value = self.guarded(kind)
        return [f"if ({test}) {self.folded(value, kind)}"]

    def branch(self, depth, jumps):
        lines = braced(f"if ({self.test()})", self.block(depth, jumps))
        return lines + (braced("else", self.block(depth, jumps)) if self.chance(0.4) else [])

    def switch(self, depth, jumps):
        labels = [f"case {each}:" for each in self.rng.sample(range(5), self.rng.randint(1, 3))]
        if self.chance(0.7):
            labels.insert(self.pick(0, len(labels), 1), "default:")
        lines = []
        for label in labels:
            if label != labels[-1] and self.chance(0.15):
                lines.append(label)
                continue
            lines += braced(label, self.block(depth - 1, jumps))
            lines.append("break;" if label == labels[-1] or self.chance(0.6)
                         else "__attribute__((fallthrough));")
        value = self.value(self.integer_type(), 1)
        return braced(f"switch ({self.pick(f'{value} % 5', f'{value} & 3', value, 'option')})",
                      lines)

    def loop(self, depth, jumps):
        """Each has a counter that bounds it, whatever else ends it."""
        self.loops_left -= 1
        k, m = self.fresh("k", self.pick("int", "int", "long")), self.signed("m")
        row = self.positions[0].value
        headers = [("0", f"{k} < {m}", f"{k}++", m), ("0", f"{k} < 4", f"{k}++", "4"),
                   (f"{m} - 1", f"{k} >= 0", f"{k}--", m)]
        if "edges" in self.themes:
            headers += [("-1", f"{k} <= 1", f"{k}++", "3"), ("-pad", f"{k} <= pad", f"{k}++", "5"),
                        ("1", f"{k} < {m}", self.pick(f"{k} *= 2", f"{k} <<= 1"), m),
                        (m, f"{k} > 0", f"{k} /= 2", m), ("0", f"{k} < {m}", f"{k} += gap", m),
                        (f"{row} % 3", f"{k} < {m}", f"{k} += 1 + ({row} & 1)", m)]
        if "gathers" in self.themes and self.chance(0.6):
            headers = [(self.index("starts", row), f"{k} < {self.index('starts', f'{row} + 1')}",
                        f"{k}++", "4") if self.chance(0.6) else
                       ("0", f"{k} < {self.index('m', row)}", f"{k}++", m)]
        start, test, step, end = self.rng.choice(headers)
        form = "for"
        if "control" in self.themes:
            form = self.pick("for", "for", "outside", "while", "do", "endless")
        # In a callee, the first of the jumps is its `return`.
        inner = [*jumps[:self.in_callee], lambda: "break"]
        inner += [lambda: "continue"] * (form in ("for", "outside"))
        with self.scope(Position(k, end)):
            if "control" in self.themes and self.chance(0.4):
                test += f" && {self.test(0)}"
            body = self.block(depth, inner)
            if "control" in self.themes and self.chance(0.4):
                body.insert(self.pick(0, len(body)), f"if ({self.test()}) {inner[0]()};")
        first = f"{self.declared(k)} = {start};"
        if form == "for":
            return braced(f"for ({first} {test}; {step})", body)
        if form == "do":
            lines = braced("do", [*body, f"{step};"], f" while ({test});")
        elif form == "outside":
            lines = braced(f"for (; {test}; {step})", body)
        elif form == "while":
            lines = braced(f"while ({test})", [*body, f"{step};"])
        else:
            lines = braced("for (;;)", [f"if (!({test})) break;", *body, f"{step};"])
        return braced("", [first, *lines, *[self.folded(k, "int")] * self.chance(0.5)])

    def callee(self, kind):
        """A call of a new function, which takes what it uses from the caller's scope."""
        if self.in_callee or not self.callees_left:
            return self.leaf(kind)
        self.callees_left -= 1
        outer = {*self.types} - {*self.hoisted} | {*self.scalars}
        outer |= {*re.findall(r"\w+", " ".join(each.value for each in self.positions))}
        self.in_callee = True
        with self.scope():
            self.temporaries = []
            lines = self.temporary(kind)
            result = self.temporaries[0]
            jumps = [lambda: f"return {result} + {self.value(kind, 1)}"]
            lines += self.pick(self.loop if self.loops_left else self.branch, self.switch,
                               self.statement)(2, jumps)
        self.in_callee = False
        outer |= {each.name for each in self.arrays}
        name = f"{self.name}_callee{len(self.callees)}"
        passed = [each for each in self.parameters(lines) if each in outer]
        head = ", ".join(f"{self.types[each]} {each}" for each in passed) or "void"
        self.callees.append(braced(f"static {kind} {name}({head})", [*lines, f"return {result};"]))
        return f"{name}({', '.join(passed)})"
