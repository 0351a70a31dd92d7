"""Code whose meaning lies in a pragma or an attribute that is not on the loop itself."""

from tests.oracle.mixed_source import Value
from tests.oracle.mixed_tables import own_cells, position, rank_at, results

FILL = "  for (q = 0; q < count; q++)\n    x[q] = x[q] / 2 + y;"


def looping_callee(source, pragma):
    return source.define("spread", "static void $(double *x, int count, double y) {\n  int q;\n"
                                   f"#pragma omp {pragma}\n{FILL}\n}}")


def updating_callee(source, pragma):
    return source.define("count", "static void $(unsigned *x, unsigned y) {\n"
                                  f"#pragma omp {pragma}\n  *x += y;\n}}")


def shared_loop(statements):
    """Outside a team the callee does all of its loop. In one that a rewrite adds, only a part."""
    source = statements.source
    helper = looping_callee(source, statements.rng.choice(
        ["for", "for nowait", "for simd nowait", "simd", "for schedule(static, 1) nowait"]))
    cells = own_cells(source, "double", "extent * 4")
    source.add(f"{helper}({cells} + {position(statements.scope)} * 4, 4, "
               f"{statements.value('double')});")


def exclusive_update(statements):
    source = statements.source
    helper = updating_callee(source, statements.rng.choice(
        ["atomic", "critical", "master", "single nowait"]))
    cell = statements.element(results(source, "unsigned", rank_at(statements.scope)))
    source.add(f"{helper}(&{cell.text}, {statements.value('int')});")


def marked_callee(statements):
    source = statements.source
    before, inside = statements.rng.choice([
        ("", "#pragma STDC FP_CONTRACT OFF\n"), ("", "#pragma STDC FENV_ACCESS ON\n"),
        ("#pragma omp declare simd\n", ""), ('__attribute__((optimize("O2")))\n', ""),
        ('__attribute__((target("sse4.2")))\n', "")])
    helper = source.define("marked", f"{before}static double $(double x) {{\n{inside}"
                                     "  return x * 0.375 + 0.125;\n}")
    statements.assign(Value(f"{helper}({statements.value('double')})", "double"))


def wrapping_callee(statements):
    helper = statements.source.define("scramble", (
        '__attribute__((optimize("wrapv")))\nstatic int $(int x) {\n'
        "  int h = x * 1103515245 + 12345;\n  return h < 0 ? 3 : 50;\n}"))
    statements.assign(Value(f"{helper}({position(statements.scope)})", "int"))


def callee_with_pragma(statements):
    statements.source.pick({shared_loop: 3, exclusive_update: 3, marked_callee: 3,
                            wrapping_callee: 1})(statements)


def team(source):
    """A team of the program's own, which is free of races only by its callee's pragma."""
    if source.chance(0.5):
        call = (f"{looping_callee(source, 'for')}"
                f"({own_cells(source, 'double', 'extent')}, (int)n, turn)")
    else:
        helper = updating_callee(source, source.rng.choice(["atomic", "critical", "single"]))
        call = f"{helper}({own_cells(source, 'unsigned', 'extent')} + turn, 5)"
    source.add("#pragma omp parallel num_threads(3)")
    source.open("")
    source.declare("int turn;")
    source.add(f"for (turn = 0; turn < (int)m; turn++) {call};")
    source.close()


def thread_variable(statements):
    """Only the calling thread's copy is set, before the loops."""
    source = statements.source
    form = source.pick({"threadprivate": 3, "thread-local": 1})
    name = source.define("own", "static double $ = 1;\n#pragma omp threadprivate($)"
                         if form == "threadprivate" else "static __thread double $ = 1;")
    source.local("double", source.fresh("set"), f"({name} = 0.25 + (int)m)")
    use = source.pick({"thread's copy read": 2, "thread's copy in callee": 1,
                       "thread's copy written": 1})
    if use == "thread's copy in callee":
        name = source.define("get", f"static double $(void) {{ return {name}; }}") + "()"
    elif use == "thread's copy written":
        source.add(f"{name} = {statements.value('double')};")
        source.live.append(name)
    statements.assign(Value(name, "double"))
