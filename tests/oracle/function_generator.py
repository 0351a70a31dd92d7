"""Random C functions that are safe to run at any size, for comparing results after a rewrite.

Each takes the sizes n >= m, three n x n arrays a, b and c and a vector v, and returns a number made
of its live scalars. Integers stay small and reals convert to them only when in range, so nothing
is undefined.
"""

from collections import namedtuple

LARGEST_SIZE = 70
REALS = ["double", "float"]
MATRICES = "abc"
# Reductions reach register tiles, regular nests vectors, and irregular ones the general paths.
STYLES = ["reduction", "regular", "irregular"]

# The counter stays within [below, n - 1 - above].
Counter = namedtuple("Counter", "name below above line")


class Function:
    def __init__(self, name, rng, style):
        self.name, self.rng = name, rng
        self.regular = style != "irregular"
        self.style = style
        reduction = style == "reduction"
        self.layout = rng.choice(["flat", "flat", "vla", "fixed"])
        kinds = [rng.choice(REALS + ["int"] * (reduction or style == "shaped"))]
        if style != "shaped" and rng.random() < (0.25 if reduction else 0.7):
            kinds = REALS + ["int", "unsigned char"]
        self.types = {array: rng.choice(kinds) for array in MATRICES + "v"}
        self.types.update(total="double", temp=rng.choice(kinds))
        self.outer_counters = rng.random() < 0.4
        self.live_counters = self.outer_counters and rng.random() < 0.6
        self.outer_temp = rng.random() < 0.5
        # The loops around each statement, named as in steps.
        self.chains = []

        qualifier = rng.choice(["", "restrict "])
        form = {"flat": "{0} *{2}{1}", "vla": "{0} {1}[{2}n][n]",
                "fixed": "{0} {1}[{2}%d][%d]" % (LARGEST_SIZE, LARGEST_SIZE)}[self.layout]
        matrices = ", ".join(form.format(self.types[each], each, qualifier) for each in MATRICES)
        self.prototype = f"double {name}(int n, int m, {matrices}, {self.types['v']} *{qualifier}v)"
        self.lines = [self.prototype + " {", "  double total = 0.25;"]
        if self.outer_counters:
            self.add([], "int i = -1, j = -2, k = -3;")
        if self.outer_temp:
            self.add([], f"{self.types['temp']} temp;")
        self.body()
        self.add([], "return total" + " + i + 100 * j + 10000 * k" * self.live_counters + ";")
        self.text = "\n".join([*self.lines, "}\n"])

    def body(self):
        if self.style == "reduction":
            self.reduction()
        else:
            for _ in range(self.rng.choice([1, 1, 2])):
                self.nest([], self.rng.choice([1, 2, 2, 2, 3]))

    def add(self, counters, line):
        self.lines.append("  " * (len(counters) + 1) + line)

    def open_loop(self, outer):
        rng = self.rng
        name = "ijk"[len(outer)]
        below, above = rng.choice([0, 1, 1, 2]), rng.choice([0, 1, 1, 2])
        low, end = str(below), offset(rng.choice("nnm"), -above)
        if outer and rng.random() < (0.1 if self.regular else 0.25):
            other = rng.choice(outer)
            if rng.random() < 0.5:
                low, below = other.name, other.below
            else:
                end, above = other.name, other.above + 1
        step = 1 if self.regular else rng.choice([1, 1, 1, 1, 1, 2, 3, -1, -1, -2])
        header = (f"{name} = {low}; {name} < {end}; {name} += {step}" if step > 0
                  else f"{name} = {end} - 1; {name} >= {low}; {name} -= {-step}")
        self.add(outer, f"for ({'' if self.outer_counters else 'int '}{header}) {{")
        return [*outer, Counter(name, below, above, len(self.lines))]

    def subscript(self, counter):
        form = self.rng.random()
        if form < (0.02 if self.regular else 0.09):
            return self.rng.choice(["{} / 2", "{} % 3", "n - 1 - {}"]).format(counter.name)
        if form < 0.6:
            return counter.name
        return offset(counter.name, self.rng.randint(-counter.below, counter.above))

    def element(self, array, row, column):
        if self.layout == "flat":
            return f"{array}[({row}) * n + {column}]"
        return f"{array}[{row}][{column}]"

    def reference(self, counters, array):
        """The text of some element, and its type."""
        rng = self.rng
        if array == "v":
            return f"v[{self.subscript(rng.choice(counters))}]", self.types["v"]
        pair = (counters * 2)[-2:]
        if rng.random() < (0.05 if self.regular else 0.3):
            pair = rng.choices(counters, k=2)
        return self.element(array, *map(self.subscript, pair)), self.types[array]

    def value(self, operands, kind):
        rng = self.rng
        if kind in REALS:
            suffix = "f" * (kind == "float" and rng.random() < 0.7)
            terms = [f"{text} * {rng.uniform(-0.45, 0.45):.3f}{suffix}" for text, _ in operands]
            if rng.random() < 0.15:
                terms.append(f"{operands[0][0]} / 7.0{suffix}")
            return " + ".join(terms)
        terms = [f"(int)({text} > -99 && {text} < 99 ? {text} * 9 : 1)" if own in REALS
                 else f"{text} * {rng.randint(1, 5)}" for text, own in operands]
        return f"({' + '.join(terms)} + 3) % 101"

    def statement(self, counters):
        rng = self.rng
        self.chains.append([f"{each.name}@{each.line}" for each in counters])
        written = rng.choice(MATRICES if self.regular else "aabcv")
        reads_itself = rng.random() < (0.2 if self.regular else 0.6)
        sources = [each for each in MATRICES + "v" if each != written or reads_itself]

        def operands():
            return [self.reference(counters, rng.choice(sources)) for _ in range(rng.randint(1, 2))]

        target, kind = self.reference(counters, written)
        if rng.random() < 0.05:
            target, kind = "total", "double"
        inputs = operands()
        if rng.random() < 0.2:
            inputs.append((rng.choice(counters).name, "int"))
        prefix = suffix = ""
        if rng.random() < 0.25:
            own = self.types["temp"]
            declaration = "" if self.outer_temp else own + " "
            prefix, suffix = f"{{ {declaration}temp = {self.value(operands(), own)}; ", " }"
            inputs.append(("temp", own))
        value = self.value(inputs, kind)
        test = rng.choice([f"{operands()[0][0]} > 0.25", f"{operands()[0][0]} < {inputs[0][0]}",
                           f"{counters[-1].name} % 2 == 0", f"{counters[0].name} + 3 < m"])
        other = self.value(operands(), kind)
        text = rng.choice(
            [f"{target} = {value};"] * 5 + [f"{target} += {value};"] * 2
            + [f"{target} = {test} ? {value} : {other};", f"if ({test}) {target} -= {value};",
               f"if ({test}) {target} = {value}; else {target} = {other};"])
        self.add(counters, prefix + text + suffix)

    def nest(self, outer, depth):
        if depth == 0:
            self.statement(outer)
            return
        counters = self.open_loop(outer)
        depths = [depth - 1]
        if self.rng.random() < 0.35:
            depths.insert(self.rng.randrange(2), self.rng.randrange(depth))
        for inner in depths:
            self.nest(counters, inner)
        self.add(outer, "}")

    def reduction(self):
        """A product-like nest, with the reuse that earns register tiles."""
        rng = self.rng
        rows = self.open_loop([])
        cells = self.open_loop(rows)
        target = self.element("c", "i", "j")
        start = rng.choice(["keep", "clear", "scalar"])
        accumulator = "sum" if start == "scalar" else target
        if start != "keep":
            self.add(cells, f"{self.types['c'] + ' ' if start == 'scalar' else ''}"
                            f"{accumulator} = {rng.choice(['0', 'v[j] > 0'])};")
        counters = self.open_loop(cells)
        self.chains.append([f"{each.name}@{each.line}" for each in counters])
        left = self.element("a", *rng.sample("ik", 2))
        right = self.element(rng.choice("bbba"), *rng.sample("kj", 2))
        if self.types["c"] not in REALS:
            left, right = f"(int){left}", f"(int){right}"
        self.add(counters, rng.choice(
            ["{0} += {1} * {2};", "{0} += {1} * {2};", "{0} -= 3 * {1} * {2};",
             "{0} = {1} + {2} < {0} ? {1} + {2} : {0};",
             "{0} += ({1} - {2}) * ({1} - {2});"]).format(accumulator, left, right))
        self.add(cells, "}")
        if start == "scalar":
            self.add(cells, f"{target} = sum;")
        self.add(rows, "}")
        self.add([], "}")


def offset(text, amount):
    return f"{text} {'+' if amount > 0 else '-'} {abs(amount)}" if amount else text


def random_functions(generators):
    return [Function(name, rng, STYLES[index % len(STYLES)])
            for index, (name, rng) in enumerate(generators)]
