"""Random C and C++ functions that mix kinds of memory, loops and statements.

Each is free of undefined behaviour for all the arguments that mixed_driver passes, and hands its
live scalars to `observe`. Names at file scope start with the program's, so files can be joined.
"""

import re
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from tests.oracle.function_generator import REALS
from tests.oracle.mixed_loops import (counted, cursor, inside, lines_of, random_loop,
                                      row_reference, some_line)
from tests.oracle.mixed_memory import Array, code, new_array, twin
from tests.oracle.mixed_settings import SPILLING, STANDARDS
from tests.oracle.mixed_source import HALF, Index, Scope, Source, Value
from tests.oracle.mixed_statements import Statements
from tests.oracle.mixed_themes import THEMES


class Program(Source):
    def __init__(self, name, rng):
        self.theme_name, = rng.choices(list(THEMES), [each.weight for each in THEMES.values()])
        theme = self.theme = THEMES[self.theme_name]
        standards = theme.setting.standards
        standard, = rng.choices(standards, [STANDARDS[each] for each in standards])
        super().__init__(name, rng, standard, theme.setting, rng.choice(theme.modes))
        self.kinds.update([standard, f"mode {self.mode}"])
        # The compiler always gets -fopenmp, so pragmas count whether or not Loopwright does.
        self.reading_flags = [f"-std={standard}", *theme.setting.flags,
                              *["-fopenmp"] * self.chance(0.4)]
        self.swapped = ()
        self.needs_threads = theme.needs_threads or self.mode != "default"
        # A theme's code is best tested in loops that can be rewritten boldly.
        plain = self.theme_name != "no theme" and self.chance(0.6)
        self.file_name = name + (".cpp" if self.cpp else ".c")
        self.host = self.pick({"function": 3, "method": 2 * self.cpp, "template": 1.5 * self.cpp,
                               "lambda body": 0.7 * self.cpp})
        self.uses_library = self.cpp and not plain and self.chance(0.65)
        if self.uses_library and self.chance(0.15):
            self.headers.add("algorithm")
        self.size_type = rng.choice(["int"] * 5 + ["size_t", "size_t", "unsigned", "long"])
        # How often a reference strays from the plain pattern, and so adds dependences.
        self.disorder = rng.choice([0, 0.05] if plain else [0.05, 0.2, 0.2, 0.5])
        self.outer_counters = rng.choice([0, 0, 0.5, 1])
        self.instances = []
        about_reals = self.mode != "default" or "-march=native" in self.setting.flags
        self.types = [rng.choice(REALS + ["double", "int", "unsigned"] * (not about_reals))]
        if self.host == "template":
            self.instances = rng.choice([REALS, REALS, ["unsigned", "unsigned char"]])
            self.types = ["T"]
        if self.chance(0.35):
            self.types += rng.sample(REALS + ["int", "short", "unsigned", "unsigned char"], 2)

        self.input("n", f"{self.size_type} $", "$ = size;")
        self.input("m", f"{self.size_type} $", "$ = part;")
        first = new_array(self, "a", self.types[0],
                          2 if self.setting == SPILLING else rng.choice([1, 2, 2, 2]))
        second = (twin(self, first, "b") if self.chance(0.45)
                  else new_array(self, "b", rng.choice(self.types), 2))
        for name in ["c", "v"][:rng.randint(0, 2)]:
            new_array(self, name, rng.choice(self.types), 1 if name == "v" else rng.choice([1, 2]),
                      constant=self.chance(0.5))
        swappable = (first.swap_type and not first.restrict and self.inputs.get("b")
                     and self.inputs["b"].setup[:len(self.inputs["a"].setup)]
                     == self.inputs["a"].setup and second.swap_type == first.swap_type)
        with self.time_loop(first, second) if swappable and self.chance(0.45) else nullcontext():
            for output in rng.sample([first, second], rng.choice([1, 1, 2])):
                if self.chance(0.05):
                    self.swinging_sum(output)
                else:
                    self.nest(Scope(), rng.choice([1, 2, 2, 2, 2, 3]), output)
        if theme.nests and self.chance(0.3 if theme.statements else 0.9):
            self.pick(dict.fromkeys(theme.nests, 1))(self)
        if self.chance(theme.bare_share):
            self.bare_nest(first)
        for array in self.swapped:
            array.needs = self.swapped[0].needs & self.swapped[1].needs
        self.end_declarations()
        self.text = self.assemble()

    @contextmanager
    def time_loop(self, first, second):
        steps = self.input("steps", "int $", "$ = draw(4);")
        time = self.local("int", "t", 9, self.chance(0.3)) if self.standard == "c89" else "int t"
        self.open(f"for ({time} = 0; t < {steps}; t++)")
        yield
        container = first.swap_type == "container"
        form = self.pick({"swap through a variable": not container, "std::swap": self.cpp,
                          "member swap": container})
        if form == "std::swap":
            self.headers.add("utility")
            self.add("std::swap(a, b);")
        elif form == "member swap":
            self.add("a.swap(b);")
        else:
            self.declare(f"{first.swap_type}spare = a;")
            self.add("a = b;")
            self.add("b = spare;")
        self.close()
        self.swapped = first, second
        if self.chance(0.6):
            self.live += [f"address({name}{'.data()' * container})" for name in "ab"]

    def swinging_sum(self, output):
        """A signed sum that stays in range only while the terms of one pass are kept together."""
        self.kinds.add("swinging_sum")
        self.input("swing", "const int *$", "$ = swings(size);")
        total = self.local("int", self.fresh("total"), 1000000000, live=True)
        with (counted(self, Scope()) if self.chance(0.8) else nullcontext(Scope())) as outer:
            with counted(self, outer, whole=True) as inner:
                self.add(f"{total} += swing[{inner.indices[-1].text}];")
                if self.chance(0.5):
                    Statements(self, inner, output).write(jumps=False)

    def bare_nest(self, output):
        """Plain loops around one statement of the theme, which planners turn into vector code."""
        self.kinds.add("bare_nest")
        self.disorder, scope, depth = 0, Scope(), self.rng.choice([1, 1, 2])
        for name in "ij"[:depth]:
            name = self.local("int", f"bare_{name}", 0)
            self.open(f"for ({name} = 0; {name} < (int)n; {name}++)")
            scope = inside(scope, index=Index(name, 0, self.padding))
        self.rng.choice(self.theme.statements)(Statements(self, scope, output))
        for _ in range(depth):
            self.close()

    def row(self, scope):
        """Declares a pointer or reference to a row."""
        name = self.fresh("row")
        if lines_of(self, scope, "container") and self.chance(0.6):
            array, line = some_line(self, scope, "container")
            self.declare(f"auto &{name} = {line};")
            return row_reference(array, name)
        array, line = some_line(self, scope, "pointer")
        self.declare(f"{array.pointer_type}{name} = {line};")
        return Array(name, array.type, 1, f"{name}[{{0}}]", name, constant=array.constant)

    def walker(self, scope, depth):
        """Declares a pointer or index for the body `depth` loops further in to advance.

        Returns its array, its name, the element that it is at, and how far it has moved.
        """
        name, kind = self.fresh("walk"), self.rng.choice(self.types)
        if depth == 1 and lines_of(self, scope, "pointer") and self.chance(0.6):
            array, start = some_line(self, scope, "pointer")
        else:
            start = self.fresh("stream")
            array = Array(start, kind, 1)
            self.input(start, f"{kind} *$", f"$ = ({kind} *)take({code(kind)}, "
                                            f"{' * '.join(['extent'] * depth)}, 1);")
        if self.pick({"walking pointer": 1, "secondary index": 1}) == "walking pointer":
            self.declare(f"{array.pointer_type}{name} = {start};")
            return array, name, "*{}", f"{name} - ({start})"
        self.declare(f"{self.rng.choice(['int', 'int', 'size_t', 'unsigned'])} {name} = 0;")
        return array, name, (f"({start})" if " " in start else start) + "[{}]", name

    def nest(self, scope, depth, output, walker=None):
        own_walker = total = None
        if not walker and self.chance(0.12):
            walker = own_walker = self.walker(scope, depth)
        if scope.depth and lines_of(self, scope, "pointer") and self.chance(0.25):
            self.kinds.add("row")
            scope = replace(scope, rows=(*scope.rows, self.row(scope)))
        outer = Statements(self, scope, output)
        if scope.depth and self.chance(0.25):
            kind, name = self.rng.choice(self.types), self.fresh("between")
            if self.chance(0.5):
                self.declare(f"{kind} {name} = {outer.value(kind)};")
            else:
                self.add(f"{self.local(kind, name, 2, self.chance(0.5))} = {outer.value(kind)};")
            if self.pick({"accumulator between loops": 1, "value": 1}) == "value":
                scope = replace(scope, values=(*scope.values, Value(name, kind)))
            else:
                total = Value(name, kind)
        elif scope.depth and self.chance(0.08):
            outer.write()

        with random_loop(self, scope) as inner:
            if depth > 1:
                self.nest(inner, depth - 1, output, walker)
                if self.chance(0.08):
                    self.nest(inner, 1, self.rng.choice(self.arrays[:1] + [output]))
            else:
                self.body(inner, output, walker, bool(total))
            if total:
                value = Statements(self, inner, output).value(total.type)
                self.add(f"{total.text} += {value};")

        if total:
            outer.assign(total)
        if own_walker and self.chance(0.6):
            moved = self.local("long", self.fresh("moved"), 0, live=True)
            self.add(f"{moved} {self.rng.choice(['=', '+='])} {own_walker[3]};")

    def body(self, scope, output, walker, may_be_empty):
        last = ""
        if walker:
            array, name, form, _ = walker
            statements, stepping = Statements(self, scope, output), form.format(f"{name}++")
            use = self.rng.choice(["read", "step"] + ["write", "write"] * (not array.constant))
            if use == "write":
                test = f"if ({statements.test()}) " * self.chance(0.15)
                self.add(f"{test}{stepping} = {statements.value(array.type)};")
                may_be_empty = True
            elif use == "read":
                got = self.fresh("got")
                self.declare(f"{array.type} {got} = {stepping};")
                statements.assign(Value(got, array.type))
                may_be_empty = True
            else:
                additions = cursor(array, form.format(name))
                scope = replace(scope, **{key: getattr(scope, key) + more
                                          for key, more in additions.items()})
                last = self.rng.choice([f"{name}++;", f"{name} += 1;"])
        themed = bool(self.theme.statements) and self.chance(0.85)
        count = max(0, self.rng.choice([1, 1, 1, 2, 2, 3]) - may_be_empty - themed)
        writers = [Statements.write] * count
        if themed:
            writer = self.rng.choice(self.theme.statements)
            self.kinds.add(writer.__name__)
            writers.insert(self.rng.randint(0, count), writer)
        for writer in writers:
            writer(Statements(self, scope, output))
        if last:
            self.add(last)

    def assemble(self):
        if self.host == "method":
            for each in self.inputs.values():
                each.member = each.can_be_member and self.chance(0.75)
        parameters = ", ".join((each.parameter or each.declaration).replace("$", each.name)
                               for each in self.inputs.values() if not each.member)
        body = self.lines
        if self.host == "lambda body":
            body = ["  auto work = [&] {", *(f"  {line}" for line in body), "  };", "  work();"]
        lines = [self.marked(f"void {self.name}({parameters}) {{"),
                 *(f"  {line}" for line in self.locals.values()), *body,
                 *["done:;"] * ("goto" in self.kinds),
                 *(f"  observe({each});" for each in self.live), "}"]
        if self.host == "method":
            members = [each.declaration.replace("$", each.name) + ";"
                       for each in self.inputs.values() if each.member]
            lines = [f"struct {self.name}_owner {{", *(f"  {each}" for each in members + lines),
                     "};"]
        elif self.host == "template":
            lines.insert(0, "template <typename T>")
            lines += [re.sub(r"\bT\b", kind, f"template void {self.name}<T>({parameters});")
                      for kind in self.instances]
        text = "\n".join([*self.definitions, *lines, ""])
        linkage = 'extern "C" ' * self.cpp
        top = [f"#include <{header}>" for header in sorted(self.headers)]
        top.append(f"{linkage}void observe(double value);")
        if "address(" in text:
            top.append(f"{linkage}double address(const void *pointer);")
        if HALF in text:
            top += ["#ifndef HALF_WORD", "#define HALF_WORD",
                    f"typedef unsigned short __attribute__((may_alias)) {HALF};", "#endif"]
        return "\n".join([*top, text])
