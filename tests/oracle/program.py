"""Affine programs that can be both printed as C and enumerated instance by instance."""

import functools
from dataclasses import dataclass, field

# Subscripts are centred in their dimension, so that negative ones stay within bounds.
CENTRE = 1000
RANKS = {"A": 2, "B": 2, "U": 1, "V": 1, "s": 0, "t": 0}


def c_quotient(a, b):
    return a // b if a >= 0 else -(-a // b)


def c_remainder(a, b):
    return a - b * c_quotient(a, b)


@dataclass(frozen=True)
class Expr:
    c: str
    python: str

    @functools.cached_property
    def code(self):
        return compile(self.python, self.c, "eval")

    def __call__(self, values):
        return eval(self.code, {"div": c_quotient, "rem": c_remainder}, values)


def atom(value):
    return Expr(str(value), str(value))


def infix(left, operator, right):
    python = {"&&": "and", "||": "or"}.get(operator, operator)
    return Expr(f"{left.c} {operator} {right.c}", f"{left.python} {python} {right.python}")


def shifted(expr, amount):
    return infix(expr, "+" if amount > 0 else "-", atom(abs(amount))) if amount else expr


def divided(expr, operator, divisor):
    function = {"/": "div", "%": "rem"}[operator]
    return Expr(f"({expr.c}) {operator} {divisor}", f"{function}({expr.python}, {divisor})")


@dataclass(eq=False)
class Reference:
    variable: str
    subscripts: list

    @functools.cached_property
    def text(self):
        return self.variable + "".join(f"[{each.c} + {CENTRE}]" for each in self.subscripts)

    def element(self, values):
        return (self.variable, *(each(values) + CENTRE for each in self.subscripts))


@dataclass(eq=False)
class Statement:
    target: Reference
    operator: str
    operands: list
    name: str = ""
    line: int = 0
    loops: tuple = ()

    @property
    def reads(self):
        return self.operands + ([self.target] if self.operator != "=" else [])


@dataclass(eq=False)
class Loop:
    counter: str
    start: Expr
    condition: Expr
    step: int
    body: list = field(default_factory=list)
    line: int = 0

    @property
    def header(self):
        i = self.counter
        advance = {1: f"{i}++", -1: f"{i}--"}.get(
            self.step, f"{i} {'+' if self.step > 0 else '-'}= {abs(self.step)}")
        return f"for (int {i} = {self.start.c}; {self.condition.c}; {advance})"


@dataclass
class If:
    condition: Expr
    then: list
    otherwise: list


class Program:
    """A file with one function of the size n. Its variables are global, so all of them are live."""

    def __init__(self, body, symbolic):
        self.body = body
        self.symbolic = symbolic
        self.statements = []
        self.loops = []
        variables = ", ".join(name + f"[{2 * CENTRE}]" * rank for name, rank in RANKS.items())
        self._lines = [f"double {variables};", "void work(int n) {"]
        self._print(body, (), "  ")
        self.text = "\n".join([*self._lines, "}\n"])

    def _print(self, nodes, loops, indent):
        for node in nodes:
            if isinstance(node, Statement):
                self.statements.append(node)
                node.name, node.line = f"S{len(self.statements)}", len(self._lines) + 1
                node.loops = loops
                value = " + ".join(each.text for each in node.operands) or "1.5"
                self._lines.append(f"{indent}{node.target.text} {node.operator} {value};")
                continue
            if isinstance(node, Loop):
                self.loops.append(node)
                node.line = len(self._lines) + 1
                self._lines.append(f"{indent}{node.header} {{")
                self._print(node.body, (*loops, node), indent + "  ")
            else:
                self._lines.append(f"{indent}if ({node.condition.c}) {{")
                self._print(node.then, loops, indent + "  ")
                if node.otherwise:
                    self._lines.append(indent + "} else {")
                    self._print(node.otherwise, loops, indent + "  ")
            self._lines.append(indent + "}")

    def instances(self, n):
        """Each statement instance in order, as the statement and the values of n and counters."""
        def execute(nodes, values):
            for node in nodes:
                if isinstance(node, Statement):
                    yield node, values
                elif isinstance(node, If):
                    yield from execute(node.then if node.condition(values) else node.otherwise,
                                       values)
                else:
                    inner = {**values, node.counter: node.start(values)}
                    while node.condition(inner):
                        yield from execute(node.body, inner)
                        inner = {**inner, node.counter: inner[node.counter] + node.step}
        return execute(self.body, {"n": n})

    def size_rounds(self):
        """Ever larger values of n. Some dependences only appear in the later, slower rounds."""
        if not self.symbolic:
            return [[0]]
        return [range(-2, 7), [-9, -6, -5, -4, -3, 7, 8, 9, 10],
                *([n] for n in (11, 12, 13, 14, 15, 16, 17, 20, 27, 38))]
