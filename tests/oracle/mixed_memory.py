"""The ways in which a mixed program stores an array, and how the driver provides each."""

from dataclasses import dataclass, replace
from typing import Optional

from tests.oracle.mixed_settings import SPILLING
from tests.oracle.mixed_source import HALF, LARGEST_EXTENT, grouped

FIXED = f"[{LARGEST_EXTENT}]"


@dataclass(eq=False)
class Array:
    """The forms are format strings, in which {0} and {1} are the subscripts."""

    name: str
    type: str
    rank: int
    element: str = ""
    # A pointer to `extent` elements: the array, or its row {0}.
    pointer: str = ""
    # The same as a container, which has exactly `extent` elements.
    container: str = ""
    # The struct that holds the element, and its type.
    record: str = ""
    record_type: str = ""
    # Expressions that equal n, and ones that equal `extent`.
    sizes: tuple = ()
    extents: tuple = ()
    constant: bool = False
    restrict: bool = False
    nullable: bool = False
    # The type of a variable through which it can be swapped with a twin.
    swap_type: str = ""
    base: Optional["Array"] = None
    # The array is touched only where none of these sizes is 0.
    needs: frozenset = frozenset("nm")

    def touch(self, scope):
        self.needs &= scope.positive
        if self.base:
            self.base.touch(scope)

    @property
    def pointer_type(self):
        return f"{'const ' * self.constant}{self.type} *"


def code(kind):
    """The driver's name for a type."""
    return f"{kind.replace(' ', '_').upper()}_CODE"


def cells(array):
    return " * ".join(["extent"] * array.rank)


def take(array, count):
    return f"({array.type} *)take({code(array.type)}, {count}, {int(not array.restrict)})"


def watch(array, start, count):
    return f"watch({start}, {code(array.type)}, {count}, 0);"


def subscripted(array, start):
    array.element = start + "[{0}][{1}]"[:5 * array.rank]
    array.pointer = start + "[{0}]" * (array.rank - 1)


def linearised(array, start, stride, shift=""):
    """Rows are `stride` apart, which may be less than their length."""
    parts = [shift] * bool(shift) + [f"{{0}} * {stride}"] * (array.rank - 1)
    array.element = f"{start}[{' + '.join([*parts, '{%d}' % (array.rank - 1)])}]"
    array.pointer = " + ".join([start, *parts])


def qualifier(source, array):
    array.restrict = source.chance(0.3)
    return ("restrict " if source.standard == "c11" else "__restrict ") * array.restrict


def flat(source, array):
    count, stride, shift = "extent", "n", ""
    if array.rank == 2:
        if source.chance(0.6):
            stride = source.input(f"ld_{array.name}", f"{source.size_type} $",
                                  "$ = leading_dimension(extent);")
        count = f"(extent ? (extent - 1) * @{stride} + extent : 0)"
    if source.chance(0.25):
        shift = source.input(f"at_{array.name}", "int $", "$ = draw(4);")
        count += f" + @{shift}"
    restrict = qualifier(source, array)
    source.input(array.name, f"{array.pointer_type}$", f"$ = {take(array, count)};",
                 parameter=f"{array.pointer_type}{restrict}$", can_be_member=not restrict)
    linearised(array, array.name, stride, shift)
    if array.rank == 2 and source.chance(0.1):
        array.element, array.pointer = array.element.format("{1}", "{0}"), ""
    elif array.rank == 1 and source.chance(0.2):
        array.element = f"*({array.pointer} + {{0}})"
    array.nullable, array.swap_type = True, array.pointer_type


def strided(source, array):
    step = source.input(f"inc_{array.name}", "int $", "$ = draw(4);")
    source.input(array.name, f"{array.type} *$",
                 f"$ = {take(array, f'extent ? (extent - 1) * @{step} + 1 : 0')};")
    array.element, array.nullable = f"{array.name}[{{0}} * {step}]", True


def fixed(source, array):
    source.input(array.name, f"{array.type} (*$){FIXED}",
                 f"$ = ({array.type} (*){FIXED})take({code(array.type)}, "
                 f"extent * {LARGEST_EXTENT}, 1);", parameter=f"{array.type} $[]{FIXED}")
    subscripted(array, array.name)
    array.nullable = True


def short_rows(source, array):
    """At the larger sizes a subscript runs past its declared row, into the next ones."""
    length = source.rng.choice([3, 8, 12, 19])
    shape = f"[{LARGEST_EXTENT + LARGEST_EXTENT // length + 1}][{length}]"
    everything = f"sizeof({array.type}{shape}) / sizeof({array.type})"
    form = source.pick({"short rows in parameter": 2, "short rows in struct": 1,
                        "short rows at file scope": 1 * (array.type != "T")})
    if form == "short rows in parameter":
        source.input(array.name, f"{array.type} (*$)[{length}]",
                     f"$ = ({array.type} (*)[{length}]){take(array, f'extent * {length + 1}')};",
                     parameter=f"{array.type} $[][{length}]")
        start = array.name
    elif form == "short rows in struct":
        kind = struct(source, "sheet", f"{array.type} rows{shape};")
        source.input(array.name, f"{kind} *$", f"$ = ({kind} *)allocate(sizeof *$);",
                     watch(array, "$->rows", everything))
        start = f"{array.name}->rows"
    else:
        start = source.define("rows", f"static {array.type} ${shape};")
        source.inputs["n"].setup.append(watch(array, start, everything))
    subscripted(array, start)


def variable_length(source, array):
    length = source.input("length", "int $", "$ = extent ? extent : 1;")
    restrict = qualifier(source, array)
    source.input(array.name, "void *$", f"$ = {take(array, cells(array))};",
                 parameter=f"{array.type} $[{restrict}{length}][{length}]")
    subscripted(array, array.name)


def row_table(source, array):
    source.input(array.name, f"{array.type} **$",
                 f"$ = ({array.type} **)take_rows({code(array.type)}, extent);")
    subscripted(array, array.name)
    array.nullable, array.swap_type = True, f"{array.type} **"


def struct(source, stem, members):
    return "struct " * (not source.cpp) + source.define(stem, f"struct $ {{ {members} }};")


def struct_field(source, array):
    shape = FIXED * array.rank
    kind = struct(source, "block", f"int size; {array.type} first{shape}, second{shape};")
    count = LARGEST_EXTENT ** array.rank
    source.input(array.name, f"{kind} *$", f"$ = ({kind} *)allocate(sizeof *$);",
                 "$->size = size;", watch(array, "$->first", count),
                 watch(array, "$->second", count))
    subscripted(array, f"{array.name}->first")
    array.sizes, array.nullable = (f"{array.name}->size",), True


def array_of_structs(source, array):
    kind = struct(source, "item", f"{array.type} first; short tag; {array.type} second;")
    fields = {"first": array.type, "tag": "short", "second": array.type}
    source.input(array.name, f"{kind} *$",
                 f"$ = ({kind} *)allocate({cells(array)} * sizeof *$);",
                 *(f"if (extent) watch(&$->{name}, {code(own)}, {cells(array)}, sizeof *$);"
                   for name, own in fields.items()))
    linearised(array, array.name, "n")
    array.record, array.record_type = array.element, kind
    array.element, array.pointer = f"{array.record}.first", ""
    array.nullable, array.swap_type = True, f"{kind} *"


def pointer_in_struct(source, array):
    kind = struct(source, "grid", f"{source.size_type} size, stride; {array.type} *data;")
    source.input(array.name, f"{kind} *$", f"$ = ({kind} *)allocate(sizeof *$);",
                 "$->size = size;", "$->stride = extent;",
                 f"$->data = extent ? {take(array, cells(array))} : 0;")
    linearised(array, f"{array.name}->data", f"{array.name}->stride")
    array.sizes, array.nullable, array.swap_type = (f"{array.name}->size",), True, f"{kind} *"


def by_reference(source, array, kind, *setup):
    source.input(array.name, f"{kind} $", *setup, parameter=f"{kind} &$")


def vector(source, array):
    source.headers.add("vector")
    by_reference(source, array, f"std::vector<{array.type}>", f"$.resize({cells(array)});",
                 watch(array, "$.data()", "$.size()"))
    linearised(array, array.name, "n")
    array.pointer = array.pointer.replace(array.name, f"{array.name}.data()", 1)
    array.swap_type = "container"
    if array.rank == 1:
        array.container, array.extents = array.name, (f"{array.name}.size()",)


def nested_vector(source, array):
    source.headers.add("vector")
    by_reference(source, array, f"std::vector<std::vector<{array.type}>>", "$.resize(extent);",
                 "for (int at = 0; at < extent; at++) {", "  $[at].resize(extent);",
                 "  " + watch(array, "$[at].data()", "extent"), "}")
    subscripted(array, array.name)
    array.container, array.pointer = array.pointer, f"{array.pointer}.data()"
    array.extents, array.swap_type = (f"{array.name}.size()",), "container"


def std_array(source, array):
    source.headers.add("array")
    kind = array.type
    for _ in range(array.rank):
        kind = f"std::array<{kind}, {LARGEST_EXTENT}>"
    by_reference(source, array, kind, watch(array, "&$", LARGEST_EXTENT ** array.rank))
    subscripted(array, array.name)
    array.pointer += ".data()"


def span(source, array):
    source.headers.add("span")
    kind = f"std::span<{array.type}>"
    source.input(array.name, f"{kind} $",
                 f"$ = {kind}({take(array, cells(array))}, {cells(array)});")
    linearised(array, array.name, "n")
    array.pointer = array.pointer.replace(array.name, f"{array.name}.data()", 1)
    if array.rank == 1:
        array.container, array.extents = array.name, (f"{array.name}.size()",)


def matrix_class(source, array):
    own, index = array.type, source.rng.choice(["int", "size_t"])
    access = source.rng.choice(["public", "private"])
    owning = "vector" in source.headers and source.chance(0.6)
    data = f"std::vector<{own}> cells_" if owning else f"{own} *cells_"
    start = "cells_.data()" if owning else "cells_"
    keep = "cells_.resize(count)" if owning else "cells_ = cells"
    kind = source.define("matrix", "\n".join([
        "class $ {", "public:",
        f"  {own} *reset({index} size, {index} stride, {own} *cells, size_t count) {{",
        f"    size_ = size, stride_ = stride, {keep};", f"    return {start};", "  }",
        f"  {index} size() const {{ return size_; }}",
        f"  {own} &operator()({index} r, {index} c) {{ return cells_[r * stride_ + c]; }}",
        f"  {own} &operator()({index} at) {{ return cells_[at]; }}",
        f"  {own} *operator[]({index} r) {{ return {start} + r * stride_; }}",
        f"{access}:", f"  {index} size_, stride_;", f"  {data};", "};"]))
    count = cells(array)
    by_reference(source, array, kind,
                 watch(array, f"$.reset(size, extent, 0, {count})", count) if owning
                 else f"$.reset(size, extent, {take(array, count)}, 0);")
    if array.rank == 2:
        subscripted(array, array.name)
    if array.rank == 1 or source.chance(0.75):
        array.element = array.name + ("({0})" if array.rank == 1 else "({0}, {1})")
    array.sizes = (f"{array.name}.size()",)


def view(source, array):
    """Narrow elements over the words of another array."""
    words = Array(f"{array.name}_words", "unsigned", array.rank)
    source.input(words.name, "unsigned *$", f"$ = {take(words, cells(words))};")
    linearised(words, words.name, "n")
    source.arrays.append(words)
    array.type, array.base = source.rng.choice(["unsigned char", "unsigned char", HALF]), words
    start = f"(({array.type} *){words.name})"
    if source.chance(0.7):
        start = source.local(f"{array.type} *", array.name, start[1:-1])
    linearised(array, start, source.rng.choice(["n", "n * 2"]))


def new_array(source, name, kind, rank, constant=False):
    array = Array(name, kind, rank)
    square, modern = rank == 2, source.standard == "c++20"
    weights = {flat: 6, strided: 1 * (not square), fixed: 1.5 * square, row_table: 2.5 * square,
               variable_length: 2 * (square and source.standard == "c11"), struct_field: 1.2,
               array_of_structs: 1.5, pointer_in_struct: 2, view: 0.6}
    if source.cpp:
        weights.update({matrix_class: 3})
    if source.uses_library:
        weights.update({vector: 6, nested_vector: 6 * square, std_array: 3, span: 6 * modern})
    if source.setting == SPILLING and square:
        weights[short_rows] = 100
    storage = source.pick(weights)
    array.constant = constant and storage is flat
    storage(source, array)
    source.arrays.append(array)
    return array


def twin(source, original, name):
    """Another array of the same type, for which the driver may pass the same object."""
    if original.restrict or original.name not in source.inputs:
        return new_array(source, name, source.types[0], original.rank)
    model = source.inputs[original.name]
    own = source.inputs[name] = replace(model, name=name, setup=list(model.setup))
    if "&" in model.parameter:
        own.argument = f"overlapping && draw(2) ? @{original.name} : $"
    else:
        own.setup.append(f"if (overlapping && !draw(3)) $ = @{original.name};")

    def renamed(form):
        for after in ("[", "->", ".", "(", " +"):
            form = f" {form}".replace(f" {original.name}{after}", f" {name}{after}")[1:]
        form = form.replace(f"({original.name} +", f"({name} +")
        return name if form == original.name else form

    array = replace(original, name=name, sizes=tuple(map(renamed, original.sizes)),
                    extents=tuple(map(renamed, original.extents)),
                    **{form: renamed(getattr(original, form))
                       for form in ("element", "pointer", "container", "record")})
    if source.chance(0.5):
        array.element = array.element.replace("first", "second")
        array.pointer = array.pointer.replace("first", "second")
    source.arrays.append(array)
    return array


def filled(form, *subscripts):
    return form.format(*map(grouped, subscripts))
