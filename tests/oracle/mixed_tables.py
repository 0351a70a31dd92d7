"""Arrays that belong to one statement of a mixed program, so that it can rely on their values."""

from tests.oracle.mixed_memory import Array, cells, code, linearised


def own_array(source, stem, kind, rank, setup, constant=False):
    """In the lines of `setup`, COUNT is the number of elements. No other array overlaps it."""
    array = Array(source.fresh(stem), kind, rank, constant=constant)
    restrict = "__restrict " * source.chance(0.4)
    source.input(array.name, f"{kind} *$", *(each.replace("COUNT", cells(array)) for each in setup),
                 parameter=f"{array.pointer_type}{restrict}$", can_be_member=not restrict)
    linearised(array, array.name, source.input("pitch", "int $", "$ = extent;"))
    return array


def results(source, kind, rank):
    return own_array(source, "out", kind, rank, [f"$ = ({kind} *)take({code(kind)}, COUNT, 0);"])


def table(source, kind, rank, value):
    """The driver evaluates `value` for each element, whose index is `at`."""
    return own_array(source, "table", kind, rank, [
        f"$ = ({kind} *)allocate(COUNT * sizeof *$);",
        f"{{ int at; for (at = 0; at < COUNT; at++) $[at] = {value}; }}"], constant=True)


def own_cells(source, kind, count):
    """The name of a pointer to `count` elements, which the driver hashes."""
    return source.input(source.fresh("cells"), f"{kind} *$",
                        f"$ = ({kind} *)take({code(kind)}, {count}, 0);")


def rank_at(scope):
    return 2 if len(scope.indices) > 1 else 1


def position(scope):
    """An int in [0, extent) that follows the innermost counter, where there is one."""
    return f"(int)({scope.indices[-1].text})" if scope.indices else "0"
