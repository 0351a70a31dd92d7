"""Statements that write a local object as one type and read it as another.

No NaN goes in or comes out, as C leaves its bits open. No padding is read.
"""

from collections import namedtuple

from tests.oracle.mixed_source import Value
from tests.oracle.mixed_tables import position

# `first` is the member that takes a value of `type`. @ is the union in `changes` and `reads`.
Union = namedtuple("Union", "members first type changes reads")
UNIONS = [
    Union("float f; unsigned u; unsigned char b[4];", "f", "float",
          ["@.u ^= 0x80000000u;", "@.u = 0x3f000000u | (@.u >> 9);", "@.b[1] = @.b[2];"],
          [("@.f", "float"), ("@.u", "unsigned"), ("@.b[2]", "unsigned")]),
    Union("double d; unsigned w[2];", "d", "double", ["@.w[0] = 0;", "@.w[1] &= 0x7fffffffu;"],
          [("@.d", "double"), ("@.w[1]", "unsigned")]),
    Union("unsigned u; struct { unsigned short low, high; } half;", "u", "unsigned",
          ["@.half.high += 3;", "@.half.low = @.half.high;"],
          [("@.u", "unsigned"), ("@.half.low", "unsigned")]),
    Union("unsigned x; unsigned y;", "x", "unsigned", ["@.y += 7;", "@.y = @.x * 3;"],
          [("@.x", "unsigned"), ("@.y", "unsigned")]),
    Union("unsigned u; float f;", "u", "unsigned", ["@.f = 0.75f;"], [("@.u", "unsigned")]),
]


def finite(statements, kind):
    source = statements.source
    if not source.is_real(kind):
        return f"(unsigned)({statements.value(kind)}) * 2654435761u"
    name = source.fresh("raw")
    source.declare(f"{kind} {name} = {statements.value(kind)};")
    return f"({name} > -99 && {name} < 99 ? {name} : 1)"


def holder(source, union):
    """A type that holds the union, and what follows a variable's name to reach it."""
    kind = "union " + source.define("pun", f"union $ {{ {union.members} }};")
    form = source.pick({"bare union": 3, "union in struct": 1, "unions in struct": 1})
    if form == "bare union":
        return kind, ""
    member, path = ("in", ".in") if form == "union in struct" else ("in[2]", ".in[1]")
    return "struct " + source.define("box", f"struct $ {{ int tag; {kind} {member}; }};"), path


def local_union(statements):
    source, rng = statements.source, statements.rng
    union = rng.choice(UNIONS)
    kind, path = holder(source, union)
    value, name = finite(statements, union.type), source.fresh("both")
    read, result = rng.choice(union.reads)
    change = rng.choice(union.changes + [""])

    def on(text, variable):
        return text.replace("@", variable + path)

    store = f"@.{union.first} = "
    form = source.pick({"union in loop": 4, "union in array": 1, "union outside loop": 1,
                        "union copied": 1, "union in callee": 2, "union passed": 1.5,
                        "union returned": 1})
    if form == "union in callee":
        helper = source.define("through", on(
            f"static {result} $({union.type} x) {{ {kind} t; {store}x; {change} return {read}; }}",
            "t"))
        return statements.assign(Value(f"{helper}({value})", result))
    if form == "union returned":
        helper = source.define("make", on(
            f"static {kind} $({union.type} x) {{ {kind} t; {store}x; return t; }}", "t"))
        source.declare(f"{kind} {name};")
        source.add(f"{name} = {helper}({value});")
    elif form == "union in loop" and not path and source.standard != "c89" and source.chance(0.4):
        source.declare(f"{kind} {name} = {{{value}}};")
    else:
        if form == "union outside loop":
            source.locals[name] = f"{kind} {name};"
        else:
            source.declare(f"{kind} {name}{'[2]' * (form == 'union in array')};")
        if form == "union in array":
            name += f"[{rng.choice(['0', '1', position(statements.scope) + ' % 2'])}]"
        source.add(f"{on(store, name)}{value};")
    if form == "union passed":
        helper = source.define("open", on(
            f"static {result} $({kind} t) {{ {change} return {read}; }}", "t"))
        # The callee's change must not reach the caller's union.
        return statements.assign(Value(f"{helper}({name})", result), Value(on(read, name), result))
    if form == "union copied":
        copy = source.fresh("copy")
        source.declare(f"{kind} {copy} = {name};")
        name = copy
    if change:
        source.add(on(change, name))
    statements.assign(Value(on(read, name), result))


def byte_view(statements):
    source, rng = statements.source, statements.rng
    kind, name = rng.choice(["unsigned", "unsigned", "float", "double"]), source.fresh("whole")
    value = finite(statements, kind)
    # The lower three bytes of a real hold no more than the last bit of its exponent.
    byte = rng.choice(["0", "1", "2", f"{position(statements.scope)} % 3"])
    form = source.pick({"bytes of scalar": 2, "bytes of array": 2, "bytes of struct": 1,
                        "bytes in callee": 2})
    if form == "bytes in callee":
        body = rng.choice(["return ((unsigned char *)&x)[at];",
                           f"{kind} t[1]; t[0] = x; return ((const unsigned char *)t)[at];"])
        helper = source.define("byte", f"static unsigned $({kind} x, int at) {{ {body} }}")
        return statements.assign(Value(f"{helper}({value}, {byte})", "unsigned"))
    declaration, part, start = {
        "bytes of scalar": (f"{kind} @", "@", "&@"),
        "bytes of array": (f"{kind} @[2]", "@[1]", "@"),
        "bytes of struct": (f"struct {{ {kind} x, y; }} @", "@.y", "&@")}[form]
    source.declare(f"{declaration};".replace("@", name))
    whole, start = part.replace("@", name), start.replace("@", name)
    source.add(f"{whole} = {value};")
    if part != "@":
        byte = f"{8 if kind == 'double' else 4} + {byte}"
    view = (f"reinterpret_cast<unsigned char *>({start})" if source.cpp and source.chance(0.5)
            else f"((unsigned char *){start})")
    if source.chance(0.3):
        pointer = source.fresh("bytes")
        source.declare(f"unsigned char *{pointer} = {view};")
        view = pointer
    if source.chance(0.5):
        return statements.assign(Value(f"{view}[{byte}]", "unsigned"))
    source.add(f"{view}[{byte}] {rng.choice(['=', '^='])} 0x5a;")
    statements.assign(Value(whole, kind))
