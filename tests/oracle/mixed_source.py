"""The parts that a mixed program is put together from: its inputs, lines and scopes.

A program has the sizes n >= m >= 0. Each dimension of each array has at least `extent` elements,
which is n plus the program's padding, or 0 when n is 0. No loop runs more than `extent` times.
"""

from collections import namedtuple
from dataclasses import dataclass, field

from tests.oracle.function_generator import REALS

LARGEST_EXTENT = 22
# May be read and written through any type, so the driver lays it over arrays of unsigned.
HALF = "half_word"

# The value of `text` stays within [below, extent - 1 - above].
Index = namedtuple("Index", "text below above")
Value = namedtuple("Value", "text type")


@dataclass
class Input:
    """A parameter or member. In `setup`, which the driver runs, $ stands for the variable."""

    name: str
    declaration: str
    setup: list
    parameter: str = ""
    argument: str = "$"
    can_be_member: bool = True
    member: bool = False


@dataclass(frozen=True)
class Scope:
    """What the statements at some place may use."""

    depth: int = 0
    indices: tuple = ()
    # Values that can be assigned, and those that cannot.
    places: tuple = ()
    values: tuple = ()
    rows: tuple = ()
    # The sizes that are known not to be 0.
    positive: frozenset = field(default_factory=frozenset)
    can_continue: bool = False


class Source:
    def __init__(self, name, rng, standard, setting, mode):
        self.name, self.rng, self.standard = name, rng, standard
        self.setting, self.mode = setting, mode
        self.cpp = "++" in standard
        self.padding = rng.choice([0, 0, 2])
        self.headers, self.definitions = {"stddef.h"}, []
        self.inputs, self.locals, self.live, self.lines = {}, {}, [], []
        self.arrays, self.kinds = [], set()
        self.indent, self.serial, self.after_statement = 1, 0, False
        # For each open block, the number of braces that end with it.
        self.braces = [0]

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, weights):
        """One key of `weights`, which counts as a kind of code that the program holds."""
        kind, = self.rng.choices(list(weights), list(weights.values()))
        self.kinds.add(getattr(kind, "__name__", kind))
        return kind

    def fresh(self, stem):
        self.serial += 1
        return f"{stem}{self.serial}"

    def is_real(self, kind):
        return (self.instances[0] if kind == "T" else kind) in REALS

    def marked(self, function):
        """The text of a function, with the setting's attribute and pragma."""
        if self.setting.pragma:
            function = function.replace("{", f"{{\n{self.setting.pragma}\n", 1)
        return f"{self.setting.attribute} {function}".lstrip()

    def define(self, stem, text):
        """Adds a type or helper, in whose text $ is its name, and returns how to refer to it."""
        name = f"{self.name}_{self.fresh(stem)}"
        generic = "T" in "".join(c if c.isalnum() or c == "_" else " " for c in text).split()
        if text.startswith("static") and "{" in text:
            text = self.marked(text)
        self.definitions.append("template <typename T>\n" * generic + text.replace("$", name))
        return name + "<T>" * generic

    def input(self, name, declaration, *setup, **details):
        return self.inputs.setdefault(name, Input(name, declaration, list(setup), **details)).name

    def local(self, kind, name, value, live=False):
        """Declares a variable at the top of the function, unless it is there."""
        if name not in self.locals:
            self.locals[name] = f"{kind} {name} = {value};"
            if live:
                self.live.append(name)
        return name

    def add(self, line):
        self.lines.append("  " * self.indent + line)
        self.after_statement = True

    def declare(self, line):
        if self.standard == "c89" and self.after_statement:
            self.add("{")
            self.indent += 1
            self.braces[-1] += 1
        self.add(line)
        self.after_statement = False

    def open(self, header):
        self.add(f"{header} {{".strip())
        self.indent += 1
        self.braces.append(0)
        self.after_statement = False

    def end_declarations(self):
        for _ in range(self.braces.pop()):
            self.indent -= 1
            self.add("}")

    def close(self, trailer=""):
        self.end_declarations()
        self.indent -= 1
        self.add(f"}} {trailer}".strip())


def grouped(text):
    return f"({text})" if " " in text else text
