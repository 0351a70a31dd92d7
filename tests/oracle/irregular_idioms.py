"""Random forms of the idioms that get code of their own, for irregular_generator.py."""

from tests.oracle.irregular_control import Control, braced
from tests.oracle.irregular_values import FLOATS, Position, grouped


class Idioms(Control):
    """Each gives lines for the body of the nest. A subclass has `own`, the iteration's number."""

    def along_row(self, kind, k):
        """A value from consecutive elements."""
        def element():
            return f"{self.input(kind)}[<{self.pick(f'{grouped(self.own)} * m + ', '')}{k}>]"
        if kind not in FLOATS:
            return element()
        return self.pick(element, element, lambda: f"{element()} * {element()}",
                         lambda: self.call("fabs", kind, f"{element()} - {element()}"))()

    def extreme_of_row(self):
        kind, k = self.pick(self.real, self.real, self.some_type()), self.fresh("k", "int")
        best, at, x = self.fresh("best", kind), self.fresh("at", "int"), self.fresh("x", kind)
        beats, loses, function = self.pick(("<", ">", "fmin"), (">", "<", "fmax"))
        equal = self.pick("", "", "=")
        forms = [f"if ({x} {beats}{equal} {best}) {best} = {x};",
                 f"{best} = {best} {beats}{equal} {x} ? {best} : {x};",
                 f"if ({x} {beats}{equal} {best}) {{ {best} = {x}; {at} = {k}; }}",
                 f"if ({best} {loses} {x}) {{ {at} += 1 + {k}; {best} = {x}; }}"]
        if kind in FLOATS:
            forms.append(f"{best} = {self.call(function, kind, best, x)};")
        form = self.rng.choice(forms)
        length = f"{self.pick('', '2 * ')}{self.signed('m')}"
        loop = braced(f"for (int {k} = 0; {k} < {length}; {k}++)",
                      [f"{kind} {x} = {self.along_row(kind, k)};", form])
        return [f"{kind} {best} = {self.pick(self.leaf(kind), '-1', '1')};", f"int {at} = -1;",
                *loop, self.folded(at, "int"),
                *self.store(best + " + 0" * (function in form), kind)]

    def record(self, value, kind):
        """An extreme over the whole nest, and its place."""
        best, at, x = self.fresh("best", kind), self.fresh("at", "long"), self.fresh("x", kind)
        self.before += [f"{kind} {best} = {self.pick(0, 1, 7)};", f"long {at} = -1;"]
        self.after += [self.observed(best, kind), self.observed(at, "long")]
        place = self.pick(self.own, self.own, f"{at} + 1", self.leaf("int"))
        test = f"{x} {self.pick('<', '>', '>', '>=')} {best}"
        return braced("", [f"{kind} {x} = {value};", f"if ({test}) {{ {best} = {x}; "
                                                     f"{at} = (long)({place}); }}"])

    def exit(self):
        """Mostly on a value that only one element has. Memory ends where the original stops."""
        kind = self.some_type()
        test = self.pick(*[lambda: f"{self.load(kind)} == 20"] * 3, self.test,
                         lambda: f"{self.position().value} > {self.pick('40', 'gap * 60')}")()
        report = f"observe_integer({self.position().value});"
        leave = self.pick("return -3;", f"{{ {report} return 5; }}")
        return [f"if ({test}) {leave}"]

    def under_directive(self):
        lines = [self.pick("#ifdef USE_THREADS", "#ifndef __clang__", "#if 0", "#ifdef _OPENMP",
                           "#if !defined NEVER_SET"), *self.update()]
        return lines + (["#else", *self.update()] if self.chance(0.5) else []) + ["#endif"]

    def hinted_sum(self):
        k, total = self.fresh("k", "int"), self.fresh("sum", "long")
        hint = self.pick("#pragma GCC unroll 2", f"#pragma omp simd reduction(+:{total})")
        return [f"long {total} = 0;", hint, f"for (int {k} = 0; {k} < {self.signed('m')}; {k}++)",
                f"  {total} += {self.along_row('int', k)};", self.folded(total, "long")]

    def butterflies(self, value, kind):
        """They leave the iteration's own row unless its length is a power of two."""
        out, m = self.output("wave", kind), self.signed("m")
        half, start, k = (self.fresh(stem, "int") for stem in ("half", "start", "k"))
        low, high = (f"{out}[<{grouped(self.own)} * m + {k}{more}>]" for more in ("", f" + {half}"))
        inside = f"{start} + 2 * {half} <= {m}" if self.has_pragma or self.chance(0.6) else \
            f"{start} < {m}"
        return [self.pick(f"for (int {half} = 1; {half} < {m}; {half} *= 2)",
                          f"for (int {half} = {m} / 2; {half} > 0; {half} >>= 1)"),
                f"for (int {start} = 0; {inside}; {start} += 2 * {half})",
                *braced(f"for (int {k} = {start}; {k} < {start} + {half}; {k}++)", [
                    f"{kind} low = {low}, high = {high};", f"{low} = (low + high) / 2;",
                    f"{high} = (low - high) / 2 + {value};"])]

    def ragged_row(self):
        """Its pointers lead into one array. Rows that are written overlap at times."""
        kind, m, i = self.some_type(), self.signed("m"), self.positions[0]
        writes = not self.has_pragma and self.chance(0.3)
        base = self.output("cells", kind) if writes else self.input(kind)
        rows, row, k, q = (self.fresh(stem, "int") for stem in ("rows", "row", "k", "q"))
        pointer = f"{'const ' * (not writes)}{kind} *"
        self.before += [f"{pointer}{rows}[n + 1];", f"for (long {q} = 0; {q} < (long)n; {q}++)",
                        f"  {rows}[{q}] = {base} + {q} * {self.pick(m, m, '2')};"]
        header = f"for (int {k} = 0; {k} < {self.index('m', i.value)}; {k}++)"
        with self.scope(Position(k, m)):
            cell = f"{row}[<{self.pick(k, k, k, self.coordinate(self.positions[-1]))}>]"
            use = f"{cell} += {self.leaf(kind)};" if writes else self.folded(cell, kind)
        return braced("", [f"{pointer}{row} = {rows}[{i.value}];", *braced(header, [use])])

    def product_of_inputs(self, value, kind):
        """Each factor is read again and again, and has an infinity at times."""
        used, kind, factors = self.store(value, kind), self.real, []
        for position in (self.positions[0], self.positions[-1]):
            name = self.output("factor", kind)
            factors.append(f"__builtin_complex({name}[<2 * {position.value}>], "
                           f"{name}[<2 * {position.value} + 1>])")
        z = self.fresh("z", f"{kind} _Complex")
        return braced("", [*used, f"{kind} _Complex {z} = {' * '.join(factors)};",
                           *self.store(f"__real__ {z}", kind), *self.store(f"__imag__ {z}", kind)])

    def element_by_element(self):
        """A whole body that may be called in place, or that treats all channels alike."""
        kind = self.some_type()
        out, source = self.output("out", kind), self.input(kind)
        x = f"{source}[<{self.own}>]"
        if len(self.positions) == 3 and self.chance(0.7):
            (i, _), (j, m), (c, _) = self.positions
            near = self.pick(f"({j} > 0 ? {j} - 1 : 0)", f"({j} + 1) % {m}")
            x = f"({x} + {source}[<({i} * {m} + {near}) * 3 + {c}>])"
        target = f"{out}[<{self.own}>]"
        return [self.pick(f"{target} = {x} * 3;", f"{target} += {x} / 2;",
                          f"{target} = {x} > 1 ? 12 / {x} : {x};",
                          f"if ({x} > 0) {target} = {x} / 2;")]
