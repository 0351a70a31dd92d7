from tests.checks.case import CheckCase
from tests.checks.test_omp_race import each, shared

WAIT = "#pragma omp taskwait"


def task(body, clauses="", warning=""):
    comment = f" // warning: {warning}" if warning else ""
    return f"#pragma omp task {clauses}{comment}\n{{\n{body}\n}}"


def lines(*parts):
    return "\n".join(parts)


def single(*parts):
    return lines("#pragma omp parallel", "#pragma omp single", "{", *parts, "}")


def repeated(*parts, header="int i = 1; i < n; i++"):
    return lines(f"for ({header}) {{", *parts, "}")


def group(*parts):
    return lines("#pragma omp taskgroup", "{", *parts, "}")


class OmpTasksTest(CheckCase):
    check = "omp-race"

    def test_waits(self):
        self.expect(each(
            single(task("g = 1;", warning="'g' between 'omp task' and the code that creates it; "
                        "g is written here; and read here, which does not wait for it"),
                   "a[0] = g;"),
            single(task("g = 1;", warning="and the 'omp task' at line"), task("g = 2;")),
            single(task("g = 1;", warning="'g'"), "work(g);"),
            single("a[0] = g;", task("g = 1;")),
            single(task("g = 1;"), WAIT, "a[0] = g;"),
            single(task("g = 1;"), "if (a[1] > 0) {", WAIT, "}", "a[0] = g;"),
            single(group(task("g = 1;")), "a[0] = g;"),
            single(task("g = 1;", warning="'g'"), group(task("b[0] = 1;")), "a[0] = g;"),
            single(task("g = 1;", "if(0)"), "a[0] = g;"),
            single(task("g = 1;", "if(n > 9)", "'g'"), "a[0] = g;"),
            single(task("g = 1;")) + "\na[0] = g;",
            # The callee may wait.
            single(task("g = 1;"), "work(0);", "a[0] = g;"),
            single(task("g = 1;"), "g = work(0);"),
            single(task("g = 1;"), "while (work(0) > 0) g = 2;")))

    def test_a_wait_is_for_children_and_a_group_for_all(self):
        self.expect(each(
            single(task(task("g = 1;"), warning="'g'"), WAIT, "a[0] = g;"),
            single(task(lines(task("g = 1;"), WAIT)), WAIT, "a[0] = g;"),
            single(task(task("g = 1;"), "final(1)"), WAIT, "a[0] = g;"),
            single(group(task(task("g = 1;"))), "a[0] = g;"),
            single(task(task("g++;"), "depend(out: g)", "'g'"), task("g++;", "depend(out: g)"))))

    def test_loops_of_tasks(self):
        self.expect(each(
            single(repeated(task("p[i] = p[i - 1];", warning="between the tasks of 'omp task'; "
                                 "p[1] is written here at (i=1), with n=3; "
                                 "and read here at (i=2)"))),
            single(repeated(task("p[i] = q[i - 1];"))),
            single(repeated(task("p[i] = p[i - 1];"), WAIT)),
            single(repeated(task("p[i] = p[i + k];"))),
            single(repeated(task("g++;", "if(i == 1)"))),
            single(repeated("g = 0;", WAIT, task("p[i] = g;", warning="'g'"))),
            single("while (count > 0) {", task("g++;", warning="'g'"), "count--;", "}"),
            single(repeated(task("#pragma omp atomic\ng++;"))),
            single(repeated(task("#pragma omp critical\ng++;")))))

    def test_depend(self):
        def wavefront(clauses, warning=""):
            return single(repeated(repeated(
                task("m[i][j] = m[i - 1][j] + m[i][j - 1];", clauses + " depend(out: m[i][j])",
                     warning), header="int j = 1; j < 100; j++"), header="int i = 1; i < 100; i++"))

        def blocks(clauses, warning=""):
            return single(repeated(
                task("for (int j = i; j < i + 8; j++) p[j] += p[j - 8];", clauses, warning),
                header="int i = 8; i < n; i += 8"))

        self.expect(each(
            wavefront("depend(in: m[i - 1][j], m[i][j - 1])"),
            wavefront("depend(in: m[i - 1][j])", "m[1][1] is written here at (i=1, j=1)"),
            wavefront("depend(in: m[i - 1:1][j:1], m[i:1][j - 1:1])"),
            wavefront("depend(in: m[i - 1:1][j:1])", "'m'"),
            blocks("depend(in: p[i - 8:8]) depend(out: p[i:8])"),
            blocks("depend(inout: p[i:8])", "'p'"),
            blocks("depend(inout: p)"),
            blocks("depend(in: g)", "'p'"),
            blocks("depend(mutexinoutset: g)"),
            # Other variables can stand for the data, and chains count.
            single(repeated(task("p[i] = p[1];", "depend(in: at[i - 1]) depend(out: at[i])"))),
            single(task("g = 1;", "depend(out: m)"), task("g = 2;", "depend(in: m[0][0])")),
            single(task("g = 1;", "depend(out: g)"), WAIT + " depend(in: g)", "a[0] = g;"),
            single(task("g = 1;", "depend(out: g)", "'g'"), WAIT + " depend(in: b)", "a[0] = g;"),
            # Items that cannot be told apart may be the same.
            blocks("depend(inout: a[at[i]])"),
            blocks("depend(in: a[k]) depend(out: a[i])" + " depend(in: a[i - k])"),
            blocks("depend(iterator(t = 0 : n), inout: p[t])"),
            blocks("depend(inout: omp_all_memory)"),
            single(task("g = 1;", "depend(out: g)"),
                   "#pragma omp target update to(b) depend(in: g)", "a[0] = g;")))

    def test_data_sharing(self):
        self.expect(each(
            single(repeated("double t = q[i];", task("p[i] = t++;"))),
            single(repeated("double t;", task("t = q[i]; p[i] = t;", "shared(t)"))),
            "double t;\n" + single(repeated(task("t = q[i]; p[i] = t;", warning="'t'"))),
            "double t;\n" + single(repeated(task("t = q[i]; p[i] = t;", "private(t)"))),
            "int i;\n" + single(
                repeated(task("p[i] = 0;", warning="'i'"), header="i = 0; i < n; i++")),
            "int i;\n" + single(
                repeated(task("p[i] = 0;", "firstprivate(i)"), header="i = 0; i < n; i++")),
            "int i;\n" + single(repeated(task("p[i] = 0;"), WAIT, header="i = 0; i < n; i++")),
            "int j;\n" + single(
                repeated(task("for (j = 0; j < 9; j++) m[i][j] = 0;", warning="'j'"))),
            single(repeated("double *r = p + i;", task("r[0] = r[1];", warning="'p'"))),
            # Only the task's copy moves back.
            single("double *r = p;", repeated(task("*r = 0; r--;"), "r++;")),
            "static int own;\n#pragma omp threadprivate(own)\n" + single(repeated(task("own++;"))),
            single("#pragma omp taskgroup task_reduction(+ : g)",
                   repeated(task("g += p[i];", "in_reduction(+ : g)")))))

    def test_branches_that_rule_each_other_out(self):
        self.expect(each(
            single(repeated("if (q[i] > 0) {", task("g = 1;"), "} else p[i] = g;", WAIT)),
            single("if (q[0] > 0) {", task("g = 1;"), "}", "if (q[0] <= 0) p[0] = g;")))

    def test_a_task_that_the_later_code_cannot_follow(self):
        self.expect(each(
            lines("if (n > 1000) {", task("p[0] = 1;"), "return;", "}", "p[0] = 1;"),
            single(task("g = 1;"), "if (n > 0) {", WAIT, "} else abort();", "a[0] = g;"),
            single(task("g = 1;", "if(k)"), "if (k) {", WAIT, "}", "a[0] = g;"),
            single(repeated("if (p[i] < 0) {", task("g += i;"), "break;", "}")),
            single("int sent = 0;", repeated("if (!sent) {", task("g += i;"), "sent = 1;", "}")),
            single(repeated(task("if (p[i] < 0) g += i;", warning="'g'")))))

    def test_items_under_other_names(self):
        stencil = task("q[i] = p[i - 1] + p[i + 1];",
                       "depend(in: p[i - 1], p[i + 1]) depend(out: q[i]) firstprivate(p, q)")
        self.expect(each(
            "double (*rows)[8] = (double (*)[8])p;\n"
            + single(task("p[0] = 1;", "depend(out: p[0])"),
                     task("g = p[0];", "depend(in: rows[0])")),
            "static double *kept; double *own = kept;\n" + single(
                task("own[0] = 1;", "depend(out: own[0])"),
                task("g = own[0];", "depend(in: kept[0])")),
            single(task("p[0] = 1;", "depend(out: p[0])", "'p'"),
                   task("g = p[0];", "depend(in: q[0])")),
            single(repeated(repeated(stencil), "double *old = p; p = q; q = old;",
                            header="int t = 0; t < k; t++"))))

    def test_orders_made_by_hand(self):
        self.expect(each(
            single(task("g = 1; __atomic_store_n(&count, 1, __ATOMIC_SEQ_CST);"),
                   "while (!__atomic_load_n(&count, __ATOMIC_SEQ_CST)) {}", "a[0] = g;"),
            single(repeated(task(lines("int left; p[i] = i;", "#pragma omp critical",
                                       "left = --count;", "if (left == 0) g = p[1];")))),
            "omp_lock_t lock;\n" + single(
                "omp_set_lock(&lock);",
                task("omp_set_lock(&lock); omp_unset_lock(&lock); a[0] = g;"),
                "g = 1; omp_unset_lock(&lock);")))

    def test_a_callees_task_copies_what_a_reference_names(self):
        self.name = "f.cpp"
        self.expect(lines(
            "static void spawn(double *to, double &from) {", task("*to = from;"), "}",
            "void f(int n, double *p) {", "double v[2];",
            single(repeated("v[0] = i;", "spawn(p + i, v[0]);")), "}", ""))

    def test_teams(self):
        racy = lines(task("g = 1;"), "g = 2;")
        self.expect(each(
            lines("double x, y;", task("x = work(1);", "shared(x)", "'x'"),
                  task("y = work(2);", "shared(y)", "'y'"), "g = x + y;", WAIT),
            lines("#pragma omp parallel // warning: 'g'", task("g++;", "depend(inout: g)")),
            lines("#pragma omp parallel num_threads(1)", "{", racy, "}"),
            lines("#pragma omp target", "{", racy, "}"),
            shared(task("g += p[i];", "depend(inout: g)"), "'g'"),
            shared(task("p[i] = q[i];"))) + f"int main(void) {{\n{racy}\n}}\n")

    def test_a_race_in_a_callee_is_reported_once(self):
        self.expect(each() + lines(
            "static void twice(void) {", task("g = 1;", warning="'g'"), task("g = 2;"), "}",
            "static void spawn(int i) {", task("a[i] = i;"), "}",
            "void f(int n) {", single("twice();", repeated("spawn(i);")), "}", ""))

    def test_too_much_code_is_a_doubt(self):
        def tasks(warning):
            return each(lines(task("g++;\n" * 500, warning=warning), task("g++;")))

        self.expect(tasks(""))
        self.configure(ReportDoubts="true")
        self.expect(tasks("past the limit of 500 statements"))

    def test_no_clause_is_offered_for_what_a_task_uses(self):
        text = each(shared(task("g += p[i];")))
        self.assertEqual(self.fixed(text), text)
