"""Output that is built under other definitions does what that source would, or fails to compile."""

from tests.cli.promise import OFFLOAD, OPTIMIZE, PromiseCase, steps

ALL = OPTIMIZE, OFFLOAD, steps("reverse(i)")


def program(definitions, body, after=""):
    return f"""\
#include <assert.h>
static int a[101], b[101];
{definitions}
void work(int n) {{
  int i, t = 0;
  for (i = 0; i < n; i++) {{
    {body}
  }}
{after}
}}
int main(void) {{
  for (int i = 0; i < 101; i++) a[i] = i * 7 % 11 - 3;
  puts("start"), fflush(stdout);
  work(100);
  SHOW(a), SHOW(b);
}}
"""


def either(usual, other):
    return f"#ifdef OTHER\n{other}\n#else\n{usual}\n#endif"


class DefinitionTest(PromiseCase):
    def test_other_macros_and_callees(self):
        step = "static void step(int i) { a[i + %d] += a[i]; }"
        for definitions, body in [
                (either("#define AT(i) (i)", "#define AT(i) ((i) + 1)"), "a[AT(i)] += a[i];"),
                (either("#define TO b", "#define TO a"), "TO[i + 1] += a[i];"),
                (either("#define OP(x, ...) x", "#define OP(x, ...) __VA_ARGS__"),
                 "a[OP(i, i + 1)] += a[i];"),
                (either("#define SIDE(i) i", "#define SIDE(i) i + 1")
                 + "\n#define AT(i) (SIDE(i))", "a[AT(i)] += a[i];"),
                (either(step % 0, step % 1), "step(i);"),
                (step % 0 + "\n" + either("", "#define step(i) (a[i + 1] += a[i])"), "step(i);"),
                (either("#define SUM(i, j) i", "#define SUM(i, j) i + j")
                 + "\n#define AT(...) a[SUM(__VA_ARGS__)]", "AT(i, 1) += a[i];"),
                (either("#define SET(i, op) a[i] op##= a[i]",
                        "#define SET(i, op) a[i + 1] op##= a[i]"), "SET(i, +);"),
                (either("#define AT(i) i", "#define AT(i) i + 1")
                 + "\nstatic void step(int i) { a[AT(i)] += a[i]; }\n#undef AT", "step(i);"),
                (either("#define T int", "#define T unsigned char"),
                 "T at = 100 + 2 * i; b[at / 3] = a[i] + at;")]:
            with self.subTest(definitions):
                self.assert_same(program(definitions, body), *ALL[:1 if "T at" in body else 3],
                                 built_with=["-DOTHER"])

    def test_other_meanings_of_a_name_in_cxx(self):
        classes = """\
struct Same { static int f(int i) { return a[i] + 1; } };
struct Next { static int f(int i) { return a[i + 1] += a[i]; } };
namespace same { int f(int i) { return Same::f(i); } }
namespace next { int f(int i) { return Next::f(i); } }
template <class T> int call(int i) { return T::f(i); }
template <class T> struct Traits : Same {};
template <class T> int g(T i) { return Same::f(i); }
"""
        for usual, other, value in [
                ("using U = Same;", "using U = Next;", "U::f(i)"),
                ("using U = Same;", "using U = Next;", "call<U>(i)"),
                ("Same u;", "Next u;", "decltype(u)::f(i)"),
                ("namespace u = same;", "namespace u = next;", "u::f(i)"),
                ("using same::f;", "using next::f;", "f(i)"),
                ("using namespace same;", "using namespace next;", "f(i)"),
                ("", "int g(int i) { return Next::f(i); }", "g(i)"),
                ("", "template <> struct Traits<int> : Next {};", "Traits<int>::f(i)")]:
            with self.subTest(other):
                self.assert_same(program(classes + either(usual, other), f"b[i] = {value};"),
                                 OPTIMIZE, steps("reverse(i)"), built_with=["-DOTHER"],
                                 suffix=".cpp")

    def test_the_size_of_a_class(self):
        definitions = "struct R { int x; R() {}\n" + either("", "int y;") + "\n};"
        self.assert_same(program(definitions, "b[i] = a[i] * sizeof(R);"), OPTIMIZE,
                         built_with=["-DOTHER"], suffix=".cpp")

    def test_a_macro_that_is_empty_in_front_of_a_declaration(self):
        definitions = either("#define OWN", "#define OWN _Thread_local") + "\nOWN int scale;"
        code = program(definitions, "b[i] = a[i] * scale;").replace("work(100)",
                                                                    "scale = 3, work(100)")
        self.assert_same(code, steps("parallel(i)"), built_with=["-DOTHER"])

    def test_a_macro_from_the_command_line(self):
        self.assert_same(program("#ifndef AT\n#define AT(i) (i)\n#endif", "a[AT(i)] += a[i];"),
                         *ALL, built_with=["-DAT(i)=(i+1)"])
        self.assert_same(program("", "a[AT(i)] += a[i];"), *ALL, flags=["-DAT(i)=i"],
                         built_with=["-UAT", "-DAT(i)=i+1"])

    def test_the_new_loops_run_under_the_same_definitions(self):
        code = program("#include <float.h>\n" + either("#define F(x) (x##0 + FLT_DIG)", "")
                       + "\n" + either("static int f(int x) { return x; }", ""), "b[i] = f(F(1));")
        text = self.rewritten(code, OPTIMIZE).stdout.replace("b[i] = f(F(1));", "b[i] = -1;")
        for compiler in ("gcc", "clang-19"):
            self.assertEqual(self.behaviour(text, ".c", ["-O0"], compiler),
                             self.behaviour(self.read("f.c"), ".c", [], compiler))

    def test_assertions_that_are_switched_on(self):
        self.assert_same(program("", "assert(a[i] < 7); b[i] = a[i];"), *ALL, flags=["-DNDEBUG"],
                         built_with=["-UNDEBUG"])

    def test_code_that_is_switched_on_sees_the_last_values(self):
        for after in ['#ifdef OTHER\nprintf("%d %d", i, t);\n#endif', "assert(i == n && t);",
                      'TRACE("%d %d", i, t);', "DUMP();"]:
            definitions = either("#define TRACE(...)\n#define DUMP()",
                                 '#define TRACE printf\n#define DUMP() printf("%d %d", i, t)')
            self.assert_same(program(definitions, "t = a[i] + 9; b[i] = t;", after), *ALL,
                             flags=["-DNDEBUG"], built_with=["-UNDEBUG", "-DOTHER"])

    def test_other_types_and_constants_fail_to_compile(self):
        for definitions, body in [
                (either("typedef int T;", "typedef unsigned T;"), "T x = a[i]; b[i] = x / 2;"),
                (either("#define T int", "#define T float") + "\nstatic T c[101];", "c[i] = a[i];"),
                (either("#define K 2", "#define K 2u"), "b[i] = a[i] / K;"),
                (either("#define K 2", "#define K 2.0"), "b[i] = a[i] / K * 2;"),
                (either("#define K 0.5", "#define K 1"), "b[i] = K / 2 * a[i];")]:
            for command in (OPTIMIZE, OFFLOAD):
                with self.subTest(definitions):
                    self.assert_fails_to_compile(program(definitions, body), command, "-DOTHER")


class NameTest(PromiseCase):
    def test_macros_do_not_reach_generated_code(self):
        names = "noinline unused aligned vector_size dynamic schedule nowait region buffer lines " \
                "count size name first program".split()
        definitions = "\n".join(f"#define {name} 1 +" for name in names)
        self.assert_same(program(definitions, "b[i] = a[i];", "b[0] = size 1;"), OPTIMIZE, OFFLOAD)

    def test_names_of_the_c_library_stay_free(self):
        self.assert_same(program("static int time, clock, EIO, omp_lock_t;",
                                 "b[i] = a[i] + time + clock + EIO + omp_lock_t;"),
                         OPTIMIZE, steps("parallel(i)"))

    def test_lines_keep_their_numbers(self):
        definitions = '#define WHERE() printf("%d\\n", __LINE__)'
        for before in ("", "\n#line 500"):
            self.assert_same(program(definitions + before, "b[i] = a[i];", "WHERE();\n\nWHERE();"),
                             *ALL, steps("parallel(i)"), steps("tile(i:8)"))
        self.assert_same(program("", "b[i] = a[i];", "b[0] = __builtin_LINE();"), OPTIMIZE)
        self.assertNotIn("#line", self.rewritten(program("", "b[i] = a[i];"), OPTIMIZE).stdout)

    def test_pragmas_that_give_attributes_stay_whole(self):
        for pragma in ("GCC visibility push(default)", "weak work"):
            self.assert_same(program("#pragma " + pragma, "b[i] = a[i];"), OPTIMIZE)

    def test_a_type_that_is_a_macro(self):
        self.assert_left(program("#define float double", "b[i] = a[i];"), "'float' is a macro")
