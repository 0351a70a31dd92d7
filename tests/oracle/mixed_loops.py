"""The forms of loop in a mixed program. Each opens a loop and yields the scope of its body."""

from contextlib import contextmanager
from dataclasses import replace

from tests.oracle.function_generator import offset
from tests.oracle.mixed_memory import Array, code, filled
from tests.oracle.mixed_settings import WRAPPING
from tests.oracle.mixed_source import Index, Value, grouped

SIGNED = ["int", "long", "short"]
COUNTER_TYPES = {"int": 10, "size_t": 3, "unsigned": 2, "long": 1, "short": 1, "unsigned char": 0.4}


def inside(scope, size="n", index=None, can_continue=True, **additions):
    """The scope of a loop's body, which runs only if `size` is not 0."""
    additions["indices"] = (index,) if index else ()
    return replace(scope, depth=scope.depth + 1, can_continue=can_continue,
                   positive=scope.positive | {"n", size},
                   **{name: getattr(scope, name) + more for name, more in additions.items()})


def counter(source, scope, kind):
    """A counter's name, and the text in front of its first assignment."""
    name = "ijkl"[scope.depth]
    if source.standard != "c89" and not source.chance(source.outer_counters):
        return name, f"{kind} {name}"
    name = source.local(kind, f"{name}_{kind.split()[-1]}", 77, live=source.chance(0.5))
    return name, name


def start(source, first, value):
    (source.declare if " " in first else source.add)(f"{first} = {value};")


def index_table(source):
    return source.input("index", "const int *$", "$ = indices(extent, size);")


def size_text(source, scope):
    """A bound, the size that is not 0 where it is not, and how far it stays below `extent`."""
    rng = source.rng
    loaded = [(array, text, source.padding) for array in source.arrays for text in array.sizes]
    loaded += [(array, text, 0) for array in source.arrays for text in array.extents]
    if loaded and source.chance(0.55):
        array, text, above = rng.choice(loaded)
        array.touch(scope)
        source.kinds.add("loaded bound")
        return text, "n", above
    size = rng.choice("nnm")
    return size, size, source.padding


def minimum(source, left, right, sign="<"):
    if "algorithm" in source.headers:
        return f"std::{'min' if sign == '<' else 'max'}<int>({left}, {right})"
    if source.chance(0.3):
        helper = source.define("limit",
                               f"static int $(int x, int y) {{ return x {sign} y ? x : y; }}")
        return f"{helper}({left}, {right})"
    return f"({left} {sign} {right} ? {left} : {right})"


def limits(source, scope):
    """The counter runs over [low, end - short). Returns those, the size, and its margins."""
    rng = source.rng
    end, size, above = size_text(source, scope)
    below, short = rng.choice([0, 0, 0, 1, 2]), rng.choice([0, 0, 0, 1, 2])
    low = str(below)
    other = rng.choice(scope.indices) if scope.indices else None
    shape = source.pick({"rectangle": 14, "minimum": 1, "computed": 1, "from outer": bool(other),
                         "to outer": bool(other), "band": 0.7 * bool(other),
                         "bound in data": 0.6 * bool(other)})
    if shape == "minimum":
        end, above = minimum(source, rng.choice(["m", "11"]), "n"), source.padding
        size = "n"
    elif shape == "computed":
        forms = ["(n & ~3)", "(n & m)", "(n >> m % 2)", "(n / (m + 1))"]
        end = rng.choice(forms + ["(n / m)", "(n % m)"] * ("m" in scope.positive))
        size, above = "n", source.padding
    elif shape == "from outer":
        low, below = other.text, other.below
    elif shape == "to outer":
        end, size, above = grouped(other.text), "n", other.above + 1
    elif shape == "band":
        low, below = minimum(source, f"(int)({other.text}) - 2", "0", ">"), 0
        end = minimum(source, f"(int)({other.text}) + 3", "(int)n")
        size, above = "n", source.padding
    elif shape == "bound in data":
        end, size, above = f"{index_table(source)}[{other.text}]", "n", source.padding
    return low, end, short, size, below, above + short


@contextmanager
def counted(source, scope, whole=False):
    """With `whole`, the counter takes every value in [0, n), in one direction or the other."""
    rng = source.rng
    kind = source.pick(COUNTER_TYPES)
    low, bound, short, size, below, above = (
        ("0", "n", 0, "n", 0, source.padding) if whole else limits(source, scope))
    signed, partial = kind in SIGNED, not whole
    form = source.pick({
        "rising": 14, "inclusive": 1.5 * signed, "!=": 2, "compound": 1.5 * partial,
        "strided": 1.5 * partial, "falling": 2 * signed, "i-- > 0": 1.5, "falling from end": 0.7,
        "falling to wrap": 1 * (kind in ("size_t", "unsigned") and low == "0"), "while": 2,
        "do": 0.8, "while (n--)": 1.2, "comma": 1.2, "i > 0 && i--": 1 * (low == "0"),
        "counter reused": 1})
    plain = source.size_type in SIGNED and bound in ("n", "m")
    cast = signed and not plain and (short or form in ("inclusive", "falling"))
    end = offset(f"(int){bound}" if cast else bound, -short)
    ordered = low == "0" and not short
    exact = form in ("!=", "while (n--)") or (short and not signed and form != "rising")
    exact = exact or (signed and short and not low.isdigit())
    guard = f"if ({offset(low, short)} {'<' if form == 'do' else '<='} {bound})"
    guarded = form == "do" or (exact and not ordered)
    if form == "rising" and signed and short and not low.isdigit():
        guarded = False
    name, first = counter(source, scope, kind)
    blocked = guarded or (form in ("while", "while (n--)", "counter reused") and first != name)
    if blocked:
        source.open(guard if guarded else "")

    step = rng.choice([f"{name}++", f"{name}++", f"++{name}", f"{name} += 1"])
    test = f"{name} < {end}" if signed else f"{offset(name, short)} < {bound}"
    if form == "falling" and not low.isdigit():
        low = f"(int)({low})"
    index, last, trailer = name, "", ""
    if form == "compound":
        limit = source.input("limit", "const int *$", "$ = (int *)take(INT_CODE, 1, 1);")
        test += " && " + rng.choice([f"{name} < m", f"{name} != 9", f"(int){name} < *{limit} + 9"])
    if form in ("while", "do"):
        start(source, first, low)
        source.open("do" if form == "do" else f"while ({test})")
        last = f"{step};"
        if form == "do":
            trailer = f"while ({test});"
            if source.chance(0.5):
                last, trailer = "", f"while (++{name} < {end});"
    elif form == "while (n--)":
        start(source, first, end if low == "0" else f"{end} - {grouped(low)}")
        source.open(f"while ({name}{rng.choice(['--', '-- > 0'])})")
        index = name if low == "0" else f"{name} + {low}"
    elif form == "counter reused":
        start(source, first, low)
        source.open(f"for ({name} = {low}; {test}; {step})" if source.chance(0.5)
                    else f"for (; {test}; {step})")
    elif form == "comma":
        other = source.fresh("mirror")
        if first == name:
            source.local(kind, other, 55, live=source.chance(0.5))
        source.open(f"for ({first} = {low}, {other} = {end} - 1; {test}; {step}, {other}--)")
        index = rng.choice([name, other])
    else:
        stride = rng.choice([2, 2, 3])
        source.open("for (%s = %s)" % (first, {
            "inclusive": f"{low}; {name} <= {end} - 1; {step}",
            "!=": f"{low}; {name} != {end}; {step}",
            "strided": f"{low}; {test}; {name} += {stride}",
            "falling": f"{end} - 1; {name} >= {low}; "
                       + rng.choice([f"{name}--"] * 3 + [f"{name} -= {stride}"] * partial),
            "i-- > 0": f"{end}; {name}-- > {low};",
            "i > 0 && i--": f"{end}; {name} > 0 && {name}--;",
            "falling from end": f"{end}; {name} > {low}; --{name}",
            "falling to wrap": f"{end} - 1; {name} != ({kind})-1; {name}--",
        }.get(form, f"{low}; {test}; {step}")))
        if form == "falling from end":
            index = f"{name} - 1"
        if form == "falling to wrap" and kind == "size_t" and not plain:
            source.lines[-1] = source.lines[-1].replace(f"= {end} - 1", f"= (size_t)({end}) - 1")
    yield inside(scope, size, Index(index, below, above), can_continue=not last)
    if last:
        source.add(last)
    source.close(trailer)
    if blocked:
        source.close()


@contextmanager
def near_limit(source, scope):
    """The counter ends at the largest int, passes it under -fwrapv, or wraps in a narrow type."""
    if source.setting == WRAPPING:
        base = source.input("base", "int $", "$ = 2147483647 - draw(2 * size);")
        name, first = counter(source, scope, "int")
        source.open(f"for ({first} = {base}; {name} {source.rng.choice(['<', '!='])} "
                    f"{base} + (int)n; {name}++)")
        index = f"{name} - {base}"
    elif source.chance(0.5):
        base = source.input("base", "int $", "$ = draw(2) ? 2147483647 - size : -2147483647 - 1;")
        name, first = counter(source, scope, "int")
        source.open(f"for ({first} = {base}; {name} < {base} + (int)n; {name}++)")
        index = f"{name} - {base}"
    else:
        name, first = counter(source, scope, "unsigned char")
        source.open(f"for ({first} = 250; {name} != (unsigned char)(250 + n); {name}++)")
        index = f"(unsigned char)({name} - 250)"
    yield inside(scope, index=Index(index, 0, source.padding))
    source.close()


def lines_of(source, scope, form):
    """The arrays that have a `form`, pointer or container, for some `extent` of their elements."""
    return [array for array in [*source.arrays, *scope.rows]
            if getattr(array, form) and (array.rank == 1 or scope.indices)]


def some_line(source, scope, form):
    array = source.rng.choice(lines_of(source, scope, form))
    array.touch(scope)
    row = source.rng.choice(scope.indices).text if scope.indices else ""
    return array, filled(getattr(array, form), row)


def cursor(array, text):
    return {"values" if array.constant else "places": (Value(text, array.type),)}


@contextmanager
def pointer_loop(source, scope):
    rng = source.rng
    array, line = some_line(source, scope, "pointer")
    size, name, end = rng.choice("nm"), source.fresh("p"), source.fresh("end")
    form = rng.choice(["for", "for", "while", "count", "falling"])
    test = f"{name} {rng.choice(['<', '!='])} {end}"
    if form == "for" and source.standard != "c89":
        source.open(f"for ({array.pointer_type}{name} = {line}, *{end} = {name} + {size}; {test}; "
                    f"++{name})")
    else:
        source.declare(f"{array.pointer_type}{name} = {line}, *{end} = {name} + {size};")
        if form == "count":
            left = source.fresh("left")
            source.declare(f"{source.size_type} {left} = {size};")
            source.open(f"while ({left}--)")
        elif form == "falling":
            source.open(f"while ({end} != {name})")
            source.add(f"--{end};")
        else:
            source.open(f"for (; {test}; {name}++)" if form == "for" else f"while ({test})")
    stepped = form in ("while", "count")
    index = None
    if form != "falling" and source.chance(0.4):
        index = Index(f"{end} - {name} - 1", 0, source.padding)
    yield inside(scope, size, index, can_continue=not stepped,
                 **cursor(array, f"*{end if form == 'falling' else name}"))
    if stepped:
        source.add(f"{name}++;")
    source.close()


@contextmanager
def range_for(source, scope):
    rng = source.rng
    name, index = source.fresh("each"), None
    if source.chance(0.5):
        index = Index(source.fresh("seen"), 0, 0)
        source.declare(f"{rng.choice(['int', 'size_t'])} {index.text} = 0;")
    tables = [array for array in source.arrays if array.container and array.rank == 2]
    if tables and (source.chance(0.5) or not lines_of(source, scope, "container")):
        table = rng.choice(tables)
        source.open(f"for (auto &{name} : {table.name})")
        additions = {"rows": (row_reference(table, name),)}
    else:
        array, line = some_line(source, scope, "container")
        declaration = rng.choice(["auto &", f"{array.type} &", "const auto &", "auto "])
        source.open(f"for ({declaration}{name} : {line})")
        additions = {"values" if "const" in declaration else "places": (Value(name, array.type),)}
    yield inside(scope, index=index, **additions)
    if index:
        source.add(f"++{index.text};")
    source.close()


def row_reference(table, name):
    return Array(name, table.type, 1, f"{name}[{{0}}]", f"{name}.data()", name)


@contextmanager
def sparse_row(source, scope):
    """The entries of one row of a matrix in compressed sparse row form."""
    starts = source.input("starts", "const int *$", "$ = row_starts(extent, size);")
    count = f"@{starts}[extent]"
    source.input("columns", "const int *$", f"$ = indices({count}, size);")
    kind = source.types[0]
    source.input("entries", f"{kind} *$", f"$ = ({kind} *)take({code(kind)}, {count}, 1);")
    row = scope.indices[-1].text
    name, first = counter(source, scope, "int")
    source.open(f"for ({first} = {starts}[{row}]; {name} < {starts}[{row} + 1]; {name}++)")
    yield inside(scope, index=Index(f"columns[{name}]", 0, source.padding),
                 places=(Value(f"entries[{name}]", kind),))
    source.close()


def random_loop(source, scope):
    containers = any(array.container for array in source.arrays)
    return source.pick({counted: 20, near_limit: 3 if source.setting == WRAPPING else 0.7,
                        sparse_row: 1.2 * bool(scope.indices),
                        pointer_loop: 2 * bool(lines_of(source, scope, "pointer")),
                        range_for: 8 * containers})(source, scope)
