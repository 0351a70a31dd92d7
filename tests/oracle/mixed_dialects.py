"""Code that is defined, or means something else, under one of the compiler's flags."""

from tests.oracle.mixed_memory import code
from tests.oracle.mixed_source import LARGEST_EXTENT, Value
from tests.oracle.mixed_tables import own_cells, position, rank_at, results


def wrapping(statements):
    """For -fwrapv. `top` is the largest int, or up to 7 less."""
    source, rng, here = statements.source, statements.rng, position(statements.scope)
    top = source.input("top", "int $", "$ = 2147483647 - draw(8);")
    form = source.pick({"wrapping test": 3, "wrapping variable": 2, "wrapping value": 1,
                        "wrapping bound": 2, "wrapping subscript": 2})
    if form == "wrapping value":
        return statements.assign(Value(rng.choice([
            f"(({here} + {top}) / 30000000)", f"(({statements.value('int')}) * {top} % 97)",
        ]), "int"))
    if form in ("wrapping test", "wrapping variable"):
        test = rng.choice([f"{here} * 1103515245 + 12345", f"{here} + {top}",
                           f"{here} + 2147483644", f"(int)n + {top}"])
        if form == "wrapping variable":
            name = source.fresh("hash")
            source.declare(f"int {name} = {test};")
            test = name
        cell = statements.element(results(source, "int", rank_at(statements.scope))).text
        return source.add(f"if ({test} < 0) {cell} = 1; else {cell} += 2;")
    cells = own_cells(source, "double", "extent + 20")
    if form == "wrapping subscript":
        subscript = rng.choice([f"{here} * 65536 * 65536", f"{here} + {top} + {top} + 16",
                                f"{here} * 1073741824 / 1073741824 + 2"])
        return source.add(f"{cells}[{subscript}] = {cells}[{subscript}] / 2 + "
                          f"{statements.value('double')};")
    at = source.fresh("at")
    header, subscript = rng.choice([
        (f"{at} = 0; {at} < {top} + {top} + 18", at), (f"{at} = {top}; {at} > 0", f"{at} - {top}"),
        (f"{at} = {top}; {at} != {top} + 5", f"{at} - {top}"),
        (f"{at} = {top}; {at} < {top} + 5", f"{at} - {top}")])
    source.declare(f"int {at};")
    source.add(f"for ({header}; {at}++) {cells}[{subscript}] += {statements.value('double')};")


def trapping_sum(statements):
    """For -ftrapv. It overflows only in the driver's last call, which must then abort."""
    source = statements.source
    bias = source.input("bias", "int $", "$ = overflowing ? 2147483647 - 9 : 3;")
    term = statements.rng.choice([position(statements.scope), f"({statements.value('int')})"])
    cell = statements.element(results(source, "int", rank_at(statements.scope))).text
    source.add(f"{cell} = {term} + {bias};")


def overlaid(source, kind, member):
    """A struct whose `member` is element 2 of the elements of `kind` laid over it.

    Returns its name, and that of a pointer which the driver aims at it in some calls."""
    record = "struct " + source.define(
        "record", f"struct $ {{ {kind} head[2]; {member}; {kind} rest[{LARGEST_EXTENT}]; }};")
    name = source.input(source.fresh("record"), f"{record} *$",
                        f"$ = ({record} *)allocate(sizeof *$);",
                        f"watch($->head, {code(kind)}, 2, 0);",
                        f"watch($->rest, {code(kind)}, {LARGEST_EXTENT}, 0);")
    return name, source.input(source.fresh("to"), f"{kind} *$",
                              f"$ = overlapping ? ({kind} *)@{name} : "
                              f"({kind} *)take({code(kind)}, extent, 0);")


def copying_loop(source, bound, to, origin):
    at = source.fresh("at")
    source.declare(f"int {at};")
    source.add(f"for ({at} = 0; {at} < {bound}; {at}++)")
    source.add(f"  {to}[{at}] = {origin}[{at}];")


def pointer_overwritten(source):
    """For -fno-strict-aliasing: the third number that is copied redirects the rest."""
    record, to = overlaid(source, "double", "double *from")
    source.inputs[record].setup.append("$->from = redirecting(extent);")
    copying_loop(source, "(int)n", to, f"{record}->from")


def size_overwritten(source):
    """For -fno-strict-aliasing: the third number that is copied shortens the loop."""
    kind, size = source.rng.choice([("float", "int"), ("double", "long")])
    record, to = overlaid(source, kind, f"{size} size")
    source.inputs[record].setup.append("$->size = size;")
    origin = own_cells(source, kind, "extent + 3")
    source.inputs[origin].setup.append(f"*({size} *)($ + 2) = draw(size);")
    copying_loop(source, f"{record}->size", to, origin)


def inexact_constant(statements):
    """For -frounding-math, under which the compiler leaves these to the run-time mode."""
    kind, text = statements.rng.choice([
        ("double", "(1.0 / 3)"), ("float", "(1.0f / 3)"), ("double", "(0.1 + 0.7)"),
        ("double", "(0.1 * 3)")])
    statements.assign(Value(text, kind))


def plain_char(statements):
    source, rng, here = statements.source, statements.rng, position(statements.scope)
    name = source.fresh("letter")
    source.declare(f"char {name} = " + rng.choice([
        f"(char)({statements.value('int')})", f"(char)({here} + 125)", f"(char)({here} * 40)",
    ]) + ";")
    form = source.pick({"char in value": 2, "char in test": 2, "char in subscript": 1})
    if form == "char in subscript":
        cells = own_cells(source, "double", "384")
        source.add(f"{cells}[{name} + 128] += {statements.value('double')};")
    elif form == "char in test":
        test = rng.choice(["< 0", "> 127", "> '\\x80'", "< 'a'"])
        statements.assign(Value(f"({name} {test} ? 3 : 50)", "int"))
    else:
        statements.assign(Value(f"({name} / 3)", "int"))
