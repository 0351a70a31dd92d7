"""Whole nests of other forms than one loop around a body, for irregular_generator.py."""

from tests.oracle.irregular_control import braced
from tests.oracle.irregular_idioms import Idioms
from tests.oracle.irregular_values import FLOATS


class Nests(Idioms):
    """Each gives the lines of the function's nest."""

    def blocked_by_hand(self):
        """Some cannot be one loop: their lanes meet, or a block is not as long as a step."""
        kind, width = self.some_type(), self.pick(2, 3, 4, 8)
        n, m, out = self.signed("n"), self.signed("m"), self.output("out", kind)
        step = self.pick(width, self.fresh("width", "int"))
        if step != width:
            self.before.append(f"const int {step} = {width};")
        lanes = f"for (int u = 0; u < {self.pick(*[step] * 6, width - 1, width + 1)}; u++)"
        row = self.pick("(b + u)", "(u + b)")
        test = self.pick("b < (int)n", f"b + {step} <= (int)n", f"b < (int)n - {width - 1}")
        term = self.pick(*[f"{self.input(kind)}[<{row} * {m} + k>]"] * 4, "u", "sums[0]",
                         f"{out}[<{self.pick(f'{row} + 1', 'b')}>]")
        weight = self.pick(*[f"{self.input(kind)}[<o * {m} + k>]"] * 4, f"{out}[<k>]", "b")
        target = f"{out}[<{self.pick(*[f'{row} * {m} + o'] * 4, f'o * {n} + {row}', 'o')}>]"
        body = [f"{kind} sums[{width + 1}];", lanes, f"  sums[u] = {self.pick(0, 'o', 'option')};",
                *braced(f"for (int k = 0; k < {m}; k++)", [
                    f"{kind} weight = {weight};", lanes,
                    f"  sums[u] += {term} {'*' if kind in FLOATS else '^'} weight;",
                    *self.pick([], [], [lanes, "  sums[u] = sums[u] / 2 + weight;"])]),
                lanes, f"  {target} {self.pick('=', '+=')} sums[u];"]
        return braced(f"for (int b = {self.pick(0, 0, 1)}; {test}; b += {step})",
                      braced(f"for (int o = 0; o < {m}; o++)", body))

    def helpers_in_a_row(self):
        """The helpers' arrays may be one, and a later helper may read ahead of an earlier one."""
        kind, n = self.real, self.signed("n")
        arrays = [self.output("out", kind) for _ in range(2)] + [self.input(kind)]
        calls = []
        for number in range(self.pick(2, 3, 4)):
            name = f"{self.name}_helper{number}"
            x = f"x[<{self.pick(*'iiiiii', 'i + 1', 'length - 1 - i')}>]"
            loop, is_sum = "for (long i = 0; i < length; i++)", number > 1 and self.chance(0.5)
            body = [f"{kind} sum = 0;", loop, f"  sum += a * {x} * y[<i>];", "return sum;"] \
                if is_sum else [loop, f"  y[<i>] = {self.pick('', 'y[<i>] + ')}a * {x};"]
            self.callees.append(braced(f"static {kind if is_sum else 'void'} {name}(long length, "
                                       f"{kind} a, const {kind} *x, {kind} *y)", body))
            calls.append(f"{'factor = ' * is_sum}{name}({self.pick(*[n] * 5, f'{n} - 1')}, "
                         f"{self.pick('factor', '-factor', '0.5')}, {self.rng.choice(arrays)}, "
                         f"{self.pick(arrays[0], *arrays[:2])});")
        self.before.append(f"{kind} factor = 2;")
        return braced("for (int round = 0; round < 2; round++)", [*calls, "observe(factor);"])
