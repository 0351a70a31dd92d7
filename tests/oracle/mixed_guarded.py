"""Code that would trap, or change errno or the exception flags, if a rewrite did more or less."""

from tests.oracle.mixed_loops import counted
from tests.oracle.mixed_memory import code, filled
from tests.oracle.mixed_source import Scope, Value
from tests.oracle.mixed_tables import own_array, own_cells, position, rank_at, results, table


def never(source):
    return source.input("never", "int $", "$ = 0;")


def huge(source):
    """1, or so large that any product with it overflows."""
    return source.input("huge", "int $", "$ = draw(3) ? 2000000000 : 1;")


def fenced(source, kind, rank, readable):
    """An array whose elements from some place on are protected, and the name of that place."""
    edge = source.input(source.fresh("edge"), "int $",
                        f"$ = draw(2) * draw({' * '.join(['extent'] * rank)} + 1);")
    return own_array(source, "fenced", kind, rank, [
        f"$ = ({kind} *)take_fenced({code(kind)}, COUNT, @{edge}, {int(readable)});"]), edge


def flat_index(array, subscripts):
    return f"(int)({filled(array.element, *subscripts)[len(array.name) + 1:-1]})"


def read_only_store(statements):
    """The read-only elements are not negative."""
    source = statements.source
    kind = statements.rng.choice(["float", "double", "int"])
    array, edge = fenced(source, kind, rank_at(statements.scope), readable=True)
    subscripts = statements.subscripts(array)
    cell = filled(array.element, *subscripts)
    value = "0" if source.chance(0.6) else statements.value(kind)
    form = source.pick({"store if negative": 5, "store in else": 1, "store after &&": 1,
                        "store in callee": 1, "store before edge": 2, "store if never": 1,
                        "store in empty loop": 1.5})
    if form == "store in callee":
        helper = source.define("lift", f"static void $({kind} *x) {{ if (*x < 0) *x = 0; }}")
        source.add(f"{helper}(&{cell});")
    elif form == "store in empty loop":
        at = source.fresh("at")
        source.declare(f"int {at};")
        source.add(f"for ({at} = 0; {at} < {never(source)}; {at}++) {cell} += {value};")
    elif form == "store if never":
        source.add(f"if ({never(source)}) {cell} = {value};")
    else:
        source.add({
            "store if negative": f"if ({cell} < 0) {cell} = {value};",
            "store in else": f"if ({cell} >= 0) {{}} else {cell} -= {value};",
            "store after &&": f"(void)({cell} < 0 && ({cell} = {value}));",
            "store before edge": f"if ({flat_index(array, subscripts)} < {edge}) {cell} = {value};",
        }[form])


def store_own(statements, kind, test, value, otherwise="1"):
    """Uses `value` only where `test` holds."""
    source = statements.source
    if source.chance(0.25):
        name = source.fresh("safe")
        source.declare(f"{kind} {name} = {test} ? {value} : {otherwise};")
        return statements.assign(Value(f"({name} % 97)" if kind == "int" else name, kind))
    cell = statements.element(results(source, kind, rank_at(statements.scope))).text
    source.add(statements.rng.choice([
        "if ({1}) {0} = {2};", "{0} = {1} ? {2} : {3};", "if (!({1})) {0} = {3}; else {0} = {2};",
    ]).format(cell, test, value, otherwise))


def fenced_load(statements):
    source, rank = statements.source, rank_at(statements.scope)
    kind = statements.rng.choice(["float", "double", "int"])
    array, edge = fenced(source, kind, rank, readable=False)
    subscripts = statements.subscripts(array)
    cell = filled(array.element, *subscripts)
    form = source.pick({"load under mask": 3, "load before edge": 2, "load of optional": 1})
    if form == "load under mask":
        mask = table(source, statements.rng.choice([kind, "int"]), rank, f"at < @{edge} && draw(4)")
        test = f"{filled(mask.element, *subscripts)} > 0"
    elif form == "load before edge":
        test = f"{flat_index(array, subscripts)} < {edge}"
    else:
        test, cell = f"{edge} > 0", f"{array.name}[0]"
    store_own(statements, kind, test, cell)


# The type and values of X, a test, and a result with its type. Y is a small int.
OPERATIONS = {
    "guarded quotient": ("int", "draw(5) - 2", "X != 0", "Y / X", "int"),
    "guarded remainder": ("unsigned", "draw(3)", "X > 0", "(unsigned)Y % X", "unsigned"),
    "guarded least quotient": ("int", "draw(2) ? -1 : 9", "X > 0", "(-2147483647 - 1) / X", "int"),
    "guarded left shift": ("int", "draw(90) - 20", "X >= 0 && X < 32", "5u << X", "unsigned"),
    "guarded right shift": ("int", "draw(90)", "X < 32", "2000000000 >> X", "int"),
    "guarded sum": ("int", "draw(2) ? 2147483647 : 4", "X < 99", "X * 3 + Y", "int"),
    "guarded float to int": ("float", "draw(2) ? 1e30f : 7.5f", "X < 99", "(int)X", "int"),
    "guarded double to int": ("double", "draw(2) ? -1e30 : 7.5", "X > 0", "(int)X", "int"),
    "guarded real quotient": ("double", "draw(3)", "X != 0", "Y / X", "double"),
    "guarded float quotient": ("float", "draw(3)", "X > 0", "Y / X", "float"),
    "guarded square": ("float", "draw(2) ? 1e30f : 1.5f", "X < 99", "X * X", "float"),
    "guarded narrowing": ("double", "draw(2) ? 1e300 : 1.5", "X < 99", "(float)X", "float"),
}


def operand(statements, kind, value):
    """An element of a table, or now and then one value for all iterations."""
    source = statements.source
    if source.chance(0.2):
        return source.input(source.fresh("given"), f"{kind} $", f"$ = {value};")
    return statements.element(table(source, kind, rank_at(statements.scope), value)).text


def unsafe_operation(statements):
    source = statements.source
    kind, values, test, value, result = OPERATIONS[source.pick(dict.fromkeys(OPERATIONS, 1))]
    x = operand(statements, kind, values)
    y = statements.rng.choice(["77", position(statements.scope), f"({statements.value('int')})"])
    store_own(statements, result, test.replace("X", x), value.replace("X", x).replace("Y", y))


def unreached_product(statements):
    source, at = statements.source, statements.source.fresh("at")
    factor, here = huge(source), position(statements.scope)
    cells = own_cells(source, "double", "extent")
    form = source.pick({"product in bound": 3, "product in subscript": 1, "product in value": 1,
                        "product in empty loop": 1, "product in test": 1})
    source.declare(f"int {at};")
    if form == "product in empty loop":
        return source.add(f"for ({at} = 0; {at} < {never(source)}; {at}++) "
                          f"{cells}[{at} + (int)n * {factor}] += {factor} * {factor};")
    size = statements.rng.choice(["(int)n * {0}", "(long)n * {0} * {0} * {0}"]).format(factor)
    source.add(f"if ({factor} < 3) " + {
        "product in bound": f"for ({at} = 0; {at} < {size}; {at}++) {cells}[{at}] += 2;",
        "product in subscript": f"{cells}[{here} * ({factor} * {factor})] += 2;",
        "product in value": f"{cells}[{here}] += {size};",
        "product in test": f"{{ if ({here} + 1 < {size}) {cells}[{here}] += 2; }}"}[form])


def quotient_product(source):
    """A nest that suits register tiles. No divisor is 0, unlike the padding of a packed copy."""
    kind = source.rng.choice(["double", "double", "float", "int"])
    left, right = (table(source, kind, 2, "1 + draw(9)") for _ in range(2))
    out = results(source, kind, 2)
    with counted(source, Scope(), whole=True) as rows:
        with counted(source, rows, whole=True) as columns:
            with counted(source, columns, whole=True) as inner:
                i, j, k = (index.text for index in inner.indices)
                source.add(f"{filled(out.element, i, j)} += {filled(left.element, i, k)} / "
                           f"{filled(right.element, k, j)};")


# An expression in X, and the bad values of X. With two, errno tells which came last.
ERRORS = {
    "sqrt of negative": ("sqrt(X)", "-1"), "sqrtf of negative": ("sqrtf((float)X)", "-1"),
    "log of negative": ("log(X)", "-1"), "log of zero": ("log(X)", "0"),
    "log of either": ("log(X)", "-draw(2)"), "exp of large": ("exp(X)", "1000"),
    "division by zero": ("3 / X", "0"), "overflowing square": ("X * X", "1e200"),
    "sqrt where valid": ("(X >= 0 ? sqrt(X) : 1)", "-1"),
}


def math_error(statements):
    """Bad arguments are few, so that they often fall to another thread alone."""
    source, rank = statements.source, rank_at(statements.scope)
    weights = {name: 1 if "(" in ERRORS[name][0] else 1.5 * source.setting.reads_exceptions
               for name in ERRORS}
    value, bad = ERRORS[source.pick({**weights, "sqrt of negative": 4})]
    if "(" in value:
        source.headers.add("math.h")
    if source.standard == "c89":
        value = value.replace("sqrtf", "sqrt")
    arguments = table(source, "double", rank, f"draw(COUNT) > 1 ? 0.5 + draw(9) : {bad}")
    x, cell = (statements.element(each).text
               for each in (arguments, results(source, "double", rank)))
    source.add(f"{cell} = {value.replace('X', x)};")
