"""Checks omp-race on random programs of tasks, against the order that OpenMP's rules give them.

Every warning must have a true witness. A race may be missed only where tasks nest, or where chains
of dependences could hide it.
"""

import re
from collections import Counter, namedtuple

from tests.harness import loopwright
from tests.oracle import options as command_line
from tests.oracle.witnesses import assignments

WARNING = re.compile(
    r"warning: data race.*\n"
    r".*:(\d+):\d+: note: (\S+) is (\w+) here(?: at \((.*?)\))?.*\n"
    r".*:(\d+):\d+: note: and (\w+) here(?: at \((.*?)\))?")
TRIPS = 4

Element = namedtuple("Element", "array counter offset")
Access = namedtuple("Access", "line verb element counters earlier")


def text_of(element):
    index = f"{element.counter} + {element.offset}" if element.counter else element.offset
    return f"{element.array}[{index}]"


def value_of(element, counters):
    return f"{element.array}[{counters.get(element.counter, 0) + element.offset}]"


class Program:
    """Its `body` is a list of (kind, detail, body), and `lines` its text."""

    def __init__(self, rng):
        self.rng = rng
        self.nests = self.has_depend = False
        self.lines = ["double a[9], b[9];", "void f(void) {", "#pragma omp parallel",
                      "#pragma omp single"]
        self.body = self.block([], 0, 0, rng.randint(2, 4))
        self.lines.append("}")

    def element(self, counters):
        return Element(self.rng.choice("aab"), self.rng.choice([None, *counters * 3]),
                       self.rng.randrange(3))

    def block(self, counters, tasks, depth, count):
        self.lines.append("{")
        body = [self.statement(counters, tasks, depth) for _ in range(count)]
        self.lines.append("}")
        return body

    def items(self, counters, count):
        items = [(self.rng.choice(["in", "out", "inout"]), self.element(counters))
                 for _ in range(count)]
        self.has_depend |= bool(items)
        return items, "".join(f" depend({kind}: {text_of(item)})" for kind, item in items)

    def statement(self, counters, tasks, depth):
        rng = self.rng
        weights = dict(assign=1 + 8 * tasks, taskwait=1)
        if depth < 4:
            weights.update(task=3 if tasks else 5, taskgroup=0.5, loop=2 * (len(counters) < 2))
        kind, = rng.choices(list(weights), weights.values())
        if kind == "assign":
            target, source = self.element(counters), self.element(counters)
            self.lines.append(f"{text_of(target)} = {text_of(source)};")
            return kind, (len(self.lines), target, source), []
        if kind == "loop":
            detail = "ij"[len(counters)]
            self.lines.append(f"for (int {detail} = 0; {detail} < {TRIPS}; {detail}++)")
            counters = [*counters, detail]
        elif kind == "taskgroup":
            detail = None
            self.lines.append("#pragma omp taskgroup")
        else:
            count = rng.choice([0, 1, 2, 3] if kind == "task" else [0, 1])
            items, clauses = self.items(counters, count)
            at_once = kind == "taskwait" or rng.random() < 0.1
            condition = " if(0)" if kind == "task" and at_once else ""
            self.lines.append(f"#pragma omp {kind}{clauses}{condition}")
            detail = items, at_once
            self.nests |= tasks > 0
            tasks += 1
            if kind == "taskwait":
                return ("task", detail, []) if items else (kind, None, [])
        return kind, detail, self.block(counters, tasks, depth + 1, rng.randint(1, 2))


class Task:
    """One run of a task. `earlier` has a bit for each access that surely precedes its next."""

    def __init__(self, earlier, accesses):
        self.earlier, self.accesses = earlier, accesses
        self.children, self.descendants = [], []

    def run(self, body, counters):
        for kind, detail, inner in body:
            if kind == "assign":
                line, target, source = detail
                for verb, element in ("read", source), ("written", target):
                    self.accesses.append(
                        Access(line, verb, value_of(element, counters), counters, self.earlier))
                    self.earlier |= 1 << len(self.accesses) - 1
            elif kind == "loop":
                for value in range(TRIPS):
                    self.run(inner, {**counters, detail: value})
            elif kind == "taskwait":
                self.wait_for(child for child, _ in self.children)
            elif kind == "taskgroup":
                before = len(self.descendants)
                self.run(inner, counters)
                self.wait_for(self.descendants[before:])
            else:
                self.create(*detail, inner, counters)

    def wait_for(self, tasks):
        for task in tasks:
            self.earlier |= task.earlier

    def create(self, items, at_once, body, counters):
        own = [(kind, value_of(item, counters)) for kind, item in items]
        child = Task(self.earlier, self.accesses)
        child.wait_for(sibling for sibling, theirs in self.children
                       if any(item == other and (kind, other_kind) != ("in", "in")
                              for kind, item in own for other_kind, other in theirs))
        child.run(body, counters)
        self.children.append((child, own))
        self.descendants += [child, *child.descendants]
        if at_once:
            self.wait_for([child])


def races_of(program):
    accesses = []
    Task(0, accesses).run(program.body, {})
    return [(first, second) for at, first in enumerate(accesses) for second in accesses[at + 1:]
            if first.element == second.element and "written" in (first.verb, second.verb)
            and not second.earlier >> at & 1]


def is_true(claim, races):
    line, element, verb, at, later_line, later_verb, later_at = claim
    return any(first[:4] == (int(line), verb, element, assignments(at))
               and second[:4] == (int(later_line), later_verb, element, assignments(later_at))
               for first, second in races)


def check(options, directory):
    tally = Counter()
    for name, rng in command_line.generators(options):
        program, path = Program(rng), directory / f"{name}.c"
        path.write_text("\n".join(program.lines) + "\n")
        result = loopwright("check", path, "--checks=-*,*omp-race", "--", "-fopenmp", status=None)
        report = "".join(line for line in result.stdout.splitlines(True) if line[0] != " ")
        claims, races = WARNING.findall(report), races_of(program)
        missed = {first.element[0] for first, _ in races} - {claim[1][0] for claim in claims}
        tally.update(warnings=len(claims), missed=len(missed), clean=not races)
        problem = (f"exit status {result.returncode}" if result.returncode not in (0, 1)
                   else "a warning has no witness" if len(claims) != report.count("warning:")
                   else "a witness is false" if not all(is_true(claim, races) for claim in claims)
                   else f"missed {missed}" if missed and not (program.nests or program.has_depend)
                   else None)
        if problem:
            yield f"{path}: {problem}\n{path.read_text()}{report}{result.stderr}"
    print(dict(tally))


if __name__ == "__main__":
    command_line.main(check, command_line.parser(__doc__, 150).parse_args())
