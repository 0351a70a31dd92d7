"""Statements with several side effects, in an order that the dialect fixes.

In the forms, S is an int that starts within [-100, 100], and R receives the result.
"""

import re

from tests.oracle.mixed_memory import code
from tests.oracle.mixed_source import Value

OPERATORS = [
    "R = (S++, S * 2);", "R = (S += 3, S *= 2, S - 1);", "R = (R = S++, R * 3 + S);",
    "R = S++ > 0 && (S += 2) > 30;", "R = S-- > 0 || (S *= 2) < -30;",
    "R = S++ > 0 ? S++ : --S;", "R = (S -= 9) > 0 ? (S *= 2, S + 1) : S;",
    "(void)(S++ % 2 && (R = S));", "if (++S > 9 && S++ % 2) R = S; else R = -S;",
    "R = S > 0 ? S++ : 7;", "S > 0 ? (R = S--) : (S = R++);", "R = S = S / 2;",
]
# The right operand of an assignment comes first, and the left one of a shift.
CPP17 = [
    "FEW[S & 3] = S++;", "FEW[S++ & 3] = S;", "FEW[S++ & 3] = S++;", "FEW[++S & 3] += S--;",
    "S = S++ + 2;", "R = (S++ & 7) << (S++ & 3);", "FEW[S & 3] = (S += 5);",
    "FEW[BUMP(&S) & 3] = S;", "FEW[S & 3] = BUMP(&S);", "(R = S++) += 4;",
]
# Arguments are evaluated once each, and before the callee's body.
CALLS = [
    "R = TWICE(S++);", "R = TWICE(BUMP(&S));", "R = IGNORE(S++);", "R = AFTER(&S, S);",
    "R = PEEK(&S, S++);", "R = BUMP(&S) > 0 && BUMP(&S) > 20;", "R = (BUMP(&S), S);",
    "S = BUMP(&S) + 1;", "R = BUMP(&S) % 2 ? BUMP(&S) : S;", "S = MIX(S++, R++);",
    "R = MIX(S += 2, TWICE(R));",
]
CALLEES = {
    "TWICE": "static int $(int x) { return x + x; }",
    "IGNORE": "static int $(int x) { (void)x; return 4; }",
    "BUMP": "static int $(int *p) { *p += 3; return *p * 2; }",
    "AFTER": "static int $(int *p, int x) { *p = 5; return x; }",
    "PEEK": "static int $(const int *p, int x) { return *p * 2 + x; }",
    "MIX": "static int $(int x, int y) { return y * 3 - x; }",
}


def in_one_expression(statements, forms):
    source = statements.source
    form, state, result = statements.rng.choice(forms), source.fresh("s"), source.fresh("r")
    names = {"S": state, "R": result}
    names.update((name, source.define(name.lower(), text))
                 for name, text in CALLEES.items() if name in form)
    if source.chance(0.25):
        source.add(f"{source.local('int', state, 0, live=True)} = {statements.value('int')};")
    else:
        source.declare(f"int {state} = {statements.value('int')};")
    source.declare(f"int {result} = 1;")
    outcome = f"{result} * 7 + {state}"
    if "FEW" in form:
        few = names["FEW"] = source.fresh("few")
        source.declare(f"int {few}[4] = {{1, 2, 3, 4}};")
        outcome += f" + {few}[0] + {few}[1] * 2 + {few}[2] * 3 + {few}[3] * 5"
    source.add(re.sub(r"[A-Z]+", lambda match: names[match[0]], form))
    statements.assign(Value(f"(({outcome}) % 97)", "int"))


def operators(statements):
    in_one_expression(statements, OPERATORS)


def cpp17_order(statements):
    in_one_expression(statements, CPP17)


def call_order(statements):
    in_one_expression(statements, CALLS)


def stream(statements, kind):
    """A pointer that may advance by three elements each time that the statement runs."""
    source = statements.source
    # A time loop has up to three steps.
    count = " * ".join(["9"] + ["extent"] * statements.scope.depth)
    start = source.input(source.fresh("stream"), f"{kind} *$",
                         f"$ = ({kind} *)take({code(kind)}, {count}, 0);")
    return source.local(f"{kind} *", source.fresh("next"), start)


def braced_list(statements):
    source, rng = statements.source, statements.rng
    name = source.fresh("list")
    if statements.scope.depth < 3 and source.chance(0.5):
        kind = rng.choice(["float", "double", "int"])
        items = [f"*{stream(statements, kind)}++"] * 3
    else:
        kind, state = "int", source.fresh("s")
        source.declare(f"int {state} = {statements.value('int')};")
        items = [each.format(state) for each in rng.choices(["{}++", "--{}", "{} += 2", "{}"], k=3)]
    braces = f"{{{', '.join(items)}}}"
    form = source.pick({"braced array": 1, "braced struct": 1, "braced temporary": 2,
                        "braced constructor": 1})
    if form == "braced array":
        source.declare(f"{kind} {name}[3] = {braces};")
        return statements.assign(*(Value(f"{name}[{at}]", kind) for at in (0, 2)))
    constructor = f" $({kind} u, {kind} v, {kind} w) : x(u), y(v), z(w) {{}}"
    triple = source.define("triple", f"struct $ {{ {kind} x, y, z;"
                                     f"{constructor * (form == 'braced constructor')} }};")
    if form == "braced temporary":
        source.declare(f"{triple} {name};")
        source.add(f"{name} = {triple}{braces};")
    else:
        source.declare(f"{triple} {name}{braces};")
    statements.assign(*(Value(f"{name}.{field}", kind) for field in rng.sample("xyz", 2)))


def conditional_advance(statements):
    source, kind = statements.source, statements.rng.choice(["float", "double"])
    at, name = stream(statements, kind), source.fresh("got")
    source.declare(f"{kind} {name} = " + statements.rng.choice([
        "({0}++, *{0}++)", "*{0}++ > 0 ? *{0}++ : *{0}++ * 2", "*{0}++ > 0 && *{0}++ > 0",
    ]).format(at) + ";")
    statements.assign(Value(name, kind))


def sequenced(statements):
    source = statements.source
    source.pick({operators: 3, call_order: 3, cpp17_order: 5 * source.cpp,
                 braced_list: 7 * source.cpp,
                 conditional_advance: 1 * (statements.scope.depth < 3)})(statements)
