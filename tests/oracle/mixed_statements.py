"""The statements of a mixed program.

Nothing overflows: a signed integer is assigned, or changed by, at most 100 at a time, and reals
convert to integers only when in range.
"""

from tests.oracle.function_generator import offset
from tests.oracle.mixed_loops import index_table, lines_of, minimum, some_line
from tests.oracle.mixed_memory import code, filled
from tests.oracle.mixed_settings import ROUNDING, ROUNDING_MODES
from tests.oracle.mixed_source import Value, grouped


class Statements:
    """Writes the statements at one place. Most assign to `output`, and read the other arrays."""

    def __init__(self, source, scope, output):
        self.source, self.scope, self.output, self.rng = source, scope, output, source.rng

    def subscript(self, index):
        source, rng = self.source, self.rng
        if index is None:
            return "0"
        if not source.chance(source.disorder):
            return index.text
        text = grouped(index.text)
        form = source.pick({"shifted": 6, "divided": 1, "indirect": 1.5,
                            "mirrored": 1 * (index.above >= source.padding)})
        if form == "shifted":
            return offset(index.text, rng.randint(-index.below, index.above))
        if form == "indirect":
            return f"{index_table(source)}[{index.text}]"
        return f"n - 1 - {text}" if form == "mirrored" else text + rng.choice([" / 2", " % 3"])

    def subscripts(self, array):
        array.touch(self.scope)
        indices = list(self.scope.indices) or [None]
        chosen = (indices * 2)[-array.rank:]
        if len(indices) > array.rank and self.source.chance(0.5):
            chosen = indices[:array.rank]
        if self.source.chance(self.source.disorder / 2):
            chosen = self.rng.choices(indices, k=array.rank)
        return [self.subscript(index) for index in chosen]

    def element(self, array):
        return Value(filled(array.element, *self.subscripts(array)), array.type)

    def operand(self):
        source, scope, rng = self.source, self.scope, self.rng
        if scope.places + scope.values and source.chance(0.35):
            return rng.choice(scope.places + scope.values)
        if scope.indices and source.chance(0.08):
            return Value(f"(int)({rng.choice(scope.indices).text})", "int")
        arrays = [array for array in [*source.arrays, *scope.rows, *scope.rows]
                  if array is not self.output or source.chance(source.disorder)]
        return self.element(rng.choice(arrays))

    def target(self):
        source, scope = self.source, self.scope
        if scope.places and source.chance(0.5 if scope.indices else 0.95):
            return scope.places[-1]
        rows = [row for row in scope.rows if not row.constant]
        if rows and source.chance(0.5):
            return self.element(rows[-1])
        if source.chance(source.disorder / 2):
            return self.element(self.rng.choice([a for a in source.arrays if not a.constant]))
        return self.element(self.output)

    def small(self, value):
        text, kind = value
        if self.source.is_real(kind):
            return f"(int)({text} > -99 && {text} < 99 ? {text} * 9 : 1)"
        return f"{text} * {self.rng.randint(1, 5)}" if kind == "int" else f"(int)({text} % 97)"

    def value(self, kind, *more):
        source, rng = self.source, self.rng
        operands = [*more, *(self.operand() for _ in range(rng.randint(1, 2)))]
        if not source.is_real(kind):
            return f"({' + '.join(map(self.small, operands))} + 3) % 101"
        suffix = "f" * (kind == "float" and source.chance(0.7))
        return " + ".join(f"{self.through_call(each)} * {self.coefficient()}{suffix}"
                          for each in operands)

    def coefficient(self):
        source = self.source
        if source.mode == "traps":
            # So small that no recurrence overflows.
            return self.rng.randint(1, 7) / 2 ** 16
        if source.mode in ROUNDING_MODES and source.setting != ROUNDING:
            # The compiler takes the mode for the default: it may fold constants, and move signs.
            return self.rng.randint(1, 28) / 64
        return f"{self.rng.uniform(-0.45, 0.45):.3f}"

    def through_call(self, value):
        source, (text, kind) = self.source, value
        if not source.is_real(kind):
            return text if kind == "int" else f"({text} % 97)"
        if not source.chance(0.15):
            return text
        form = source.pick({"expression helper": 2, "branching helper": 1, "math": not source.cpp,
                            "lambda": 3 * source.cpp})
        if form == "math":
            source.headers.add("math.h")
            return self.rng.choice(["fabs({})", "sqrt(fabs({}))", "floor({})"]).format(text)
        if form == "lambda":
            gain = source.local("double", "gain", 0.75)
            name = source.local("auto", source.fresh("scaled"),
                                f"[{self.rng.choice('&=')}]({kind} x) {{ return x * {gain}; }}"
                                if source.standard == "c++17" else
                                f"[&](auto x) {{ return x * {gain}; }}")
            return f"{name}({text})"
        body = ("return x * 0.5 + 0.125;" if form == "expression helper"
                else "if (x < 0) return -x; x -= 0.25; return x;")
        return f"{source.define('shape', f'static {kind} $({kind} x) {{ {body} }}')}({text})"

    def test(self):
        tests = [f"{self.operand().text} > 0.25"] * 2
        if self.source.chance(0.3):
            return f"{self.small(self.operand())} < {self.small(self.operand())}"
        for index in self.scope.indices:
            tests.append(self.rng.choice(["{} % 2 == 0", "{} + 3 < m"]).format(grouped(index.text)))
        return self.rng.choice(tests)

    def assign(self, *operands):
        text, kind = self.target()
        operator = self.rng.choice(["=", "=", "=", "+=", "-="])
        self.source.add(f"{text} {operator} {self.value(kind, *operands)};")

    def conditional(self):
        text, kind = self.target()
        self.source.add(self.rng.choice([
            "if ({1}) {0} = {2};", "if ({1}) {0} += {2}; else {0} = {3};", "{0} = {1} ? {2} : {3};",
        ]).format(text, self.test(), self.value(kind), self.value(kind)))

    def temporary(self):
        source = self.source
        kind, name = self.rng.choice(source.types), source.fresh("temp")
        form = source.pick({"inner temporary": 3, "outer temporary": 3, "carried temporary": 0.5,
                            "conditional temporary": 0.7})
        if form == "inner temporary":
            source.declare(f"{kind} {name} = {self.value(kind)};")
        else:
            source.local(kind, name, 1, live=source.chance(0.5))
            if form == "carried temporary":
                self.assign(Value(name, kind))
            test = f"if ({self.test()}) " * (form == "conditional temporary")
            source.add(f"{test}{name} = {self.value(kind)};")
        self.assign(Value(name, kind))

    def reference(self):
        source = self.source
        (text, kind), name = self.target(), source.fresh("cell")
        if source.cpp:
            source.declare(f"{kind} &{name} = {text};")
        else:
            source.declare(f"{kind} *{name} = &{text};")
            name = f"*{name}"
        source.add(f"{name} = {self.value(kind, Value(name, kind))};")

    def small_array(self):
        source, rng = self.source, self.rng
        kind, name, at = rng.choice(source.types), source.fresh("few"), source.fresh("at")
        if source.chance(0.4):
            source.local(kind, f"{name}[3]", "{1, 2, 3}")
            source.live += [f"{name}[{rng.randrange(3)}]"] * source.chance(0.5)
            count = rng.choice([3, 3, 2])
        else:
            source.declare(f"std::array<{kind}, 3> {name};" if "array" in source.headers
                           else f"{kind} {name}[3];")
            count = 3
        if source.chance(0.5):
            for place in range(count):
                source.add(f"{name}[{place}] = {self.value(kind)};")
        elif source.cpp and source.chance(0.5):
            source.add(f"for (auto &{at} : {name}) {at} = {self.value(kind)};")
        else:
            first = source.local("int", at, 0) if source.standard == "c89" else f"int {at}"
            source.add(f"for ({first} = 0; {at} < {count}; {at}++) "
                       f"{name}[{at}] = {self.value(kind, Value(at, 'int'))};")
        self.assign(Value(f"{name}[0]", kind), Value(f"{name}[2]", kind))

    def struct_copy(self):
        source = self.source
        into = self.rng.choice([array for array in source.arrays if array.record])
        origin = self.rng.choice([a for a in source.arrays if a.record_type == into.record_type])
        left, right = (filled(array.record, *self.subscripts(array)) for array in (into, origin))
        if source.chance(0.5):
            name = source.fresh("item")
            source.declare(f"{into.record_type} {name} = {right};")
            source.add(f"{name}.second = {self.value(into.type)};")
            right = name
        source.add(f"{left} = {right};")

    def accumulator(self, kind, initial):
        source = self.source
        name = source.fresh("total")
        if source.chance(0.8) or kind not in ("double", "int", "unsigned"):
            return source.local(kind, name, initial, live=True)
        source.input(name, f"{kind} *$", f"$ = ({kind} *)take({code(kind)}, 1, 1);")
        return f"*{name}"

    def integer_reduction(self):
        source, value = self.source, self.value("int")
        form = source.pick({"sum": 3, "product": 1, "min": 1, "max": 1, "bitwise": 2, "count": 1})
        kinds = {"sum": ["int", "long", "unsigned", "short", "unsigned char"],
                 "product": ["unsigned"], "bitwise": ["unsigned"]}.get(form, ["int"])
        total = self.accumulator(self.rng.choice(kinds), 5)
        if form in ("min", "max"):
            sign = "<" if form == "min" else ">"
            source.add(f"if ({value} {sign} {total}) {total} = {value};" if source.chance(0.4)
                       else f"{total} = {minimum(source, total, f'({value})', sign)};")
            return
        source.add(self.rng.choice({
            "sum": ["{0} += {1};", "{0} -= {1};", "{0} = {0} + {1};", "{0} = {1} + {0};"],
            "product": ["{0} *= (unsigned)({1}) | 1;"],
            "bitwise": ["{0} ^= {1};", "{0} |= 1u << ({1} & 31);", "{0} &= ~(1u << ({1} & 31));"],
            "count": [f"if ({self.test()}) ++{{0}};"]}[form]).format(total, value))

    def real_reduction(self):
        kind = self.rng.choice(["double", "float"])
        # A long product could overflow, and so trap.
        product = "{0} -= {1};" if self.source.mode == "traps" else "{0} *= 1 + ({1}) / 64;"
        self.source.add(self.rng.choice([
            "{0} += {1};", "{0} += {1};", product, "if ({1} > {0}) {0} = {1};",
        ]).format(self.accumulator(kind, 0.25), self.value(kind)))

    def writing_helper(self):
        source, (text, kind) = self.source, self.target()
        place, mark = ("place", "&") if source.cpp and source.chance(0.6) else ("*place", "*")
        body = f"{place} {self.rng.choice(['=', '+='])} x;"
        if source.chance(0.3):
            body = f"if (x > 0) {body}"
        if source.cpp and source.chance(0.3):
            helper = source.local("auto", source.fresh("put"),
                                  f"[]({kind} {mark}place, {kind} x) {{ {body} }}")
        else:
            helper = source.define("put",
                                   f"static void $({kind} {mark}place, {kind} x) {{ {body} }}")
        source.add(f"{helper}({'&' * (mark == '*')}{text}, {self.value(kind)});")

    def looping_helper(self):
        source = self.source
        array, line = some_line(source, self.scope, "pointer")
        own, size = array.type, self.rng.choice("nm")
        loop = "  for (q = 0; q < count; q++)\n   "
        if array.constant or source.chance(0.6):
            helper = source.define("mean", (
                f"static double $(const {own} *x, int count) {{\n  double sum = 0;\n  int q;\n"
                f"{loop} sum += x[q];\n  return sum / 32;\n}}"))
            self.assign(Value(f"{helper}({line}, {size})", "double"))
        else:
            helper = source.define("blend", (
                f"static void $({own} *x, int count, {own} y) {{\n  int q;\n"
                f"{loop} x[q] = x[q] / 2 + y;\n}}"))
            source.add(f"{helper}({line}, {size}, {self.value(own)});")

    def skip(self):
        self.source.add(f"if ({self.test()}) continue;")
        self.assign()

    def fixed_order(self):
        source = self.source
        form = source.pick({"break": 3, "return": 1, "goto": not source.cpp, "volatile": 1,
                            "unknown call": 1})
        if form == "volatile":
            name = source.local("volatile int", "pulse", 0, live=True)
            source.add(f"{name} = {self.value('int', Value(name, 'int'))};")
        elif form == "unknown call":
            source.add(f"observe({self.operand().text});")
        else:
            source.add(f"if ({self.value('int')} == 7) {form}{' done' * (form == 'goto')};")
        self.assign()

    def write(self, jumps=True):
        source, scope, own = self.source, self.scope, Statements
        source.pick({
            own.assign: 10, own.conditional: 3, own.temporary: 4, own.reference: 1,
            own.small_array: 1.2, own.integer_reduction: 3, own.real_reduction: 1,
            own.writing_helper: 1.5, own.skip: 1.5 * (jumps and scope.can_continue),
            own.fixed_order: 0.9 * jumps,
            own.struct_copy: 3 * any(array.record for array in source.arrays),
            own.looping_helper: 1.2 * bool(scope.depth < 3 and lines_of(source, scope, "pointer")),
        })(self)
