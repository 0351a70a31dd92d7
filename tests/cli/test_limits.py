"""Nests that are large in one way are accepted, and the limit of work depends on the nest alone."""

import re

from tests.cli.case import SCALE, Case

LIMIT = "limit of work"
VERDICTS = {"optimize": "remark: optimized", "offload": "remark: offloaded"}


def nest(lines, parameters=()):
    head = ", ".join(["int n, int m, double *a, double *b, double *c", *parameters])
    return "\n".join([f"void work({head}) {{", "  for (int i = 0; i < n; i++) {", *lines, "}}\n"])


def each(count, form):
    return [form.format(at=at, next=at + 1) for at in range(count)]


def flags(count):
    return nest(each(count, "if (f{at}) a[i] += b[i + {at}];"), each(count, "int f{at}"))


def choices(count):
    return nest(each(count, "a[i] += f{at} ? b[i + {at}] : c[i];"), each(count, "int f{at}"))


def flagged_loops(count):
    return nest(each(count, "if (f{at}) for (int j = 0; j < m; j++) a[i * m + j] += b[j] * {at};"),
                each(count, "int f{at}"))


def inner_loops(count):
    return nest(each(count, "for (int j = 0; j < 4; j++) a[8 * i + j] += b[8 * i + j] * {at};"))


def temporaries(count):
    return nest(["double t0 = b[i];", *each(count, "double t{next} = t{at} * t{at} + 0.1;"),
                 f"a[i] = t{count};"])


def index_temporaries(count):
    return nest(["int t0 = i;", *each(count, "int t{next} = t{at} + t{at} - t{at} + 1;"),
                 f"a[i] = b[t{count}];"])


def statements(count):
    return nest(f"{'abc'[at % 3]}[i] += {'bca'[at % 3]}[i] * 0.{at + 1};" for at in range(count))


def offsets(count):
    return nest(each(count, "a[i] += b[i + p{at}];"), each(count, "int p{at}"))


def tables(count):
    terms = " + ".join(each(count, "r{at}[i][j]"))
    return nest([f"for (int j = 0; j < m; j++) w[i][j] = {terms};"],
                ["double **w", *each(count, "double **r{at}")])


def rows(count):
    terms = " + ".join(each(count, "r[i + p{at}][j]"))
    return nest([f"for (int j = 0; j < m; j++) w[i][j] = {terms};"],
                ["double **w, double **r", *each(count, "int p{at}")])


def scattered(count):
    """No two statements are alike, so each pair of them costs the solver something."""
    return nest(each(count, f"a[{count} * i + {{at}}] = b[i + {{at}}];"))


class ScaleTest(Case):
    def check_growth(self, kind, largest):
        """Twice as many more parts may add twice as much text. A square would add four times."""
        counts = [largest // 4, largest // 2, largest]
        for command, verdict in VERDICTS.items():
            with self.subTest(kind=kind.__name__, command=command):
                sizes = []
                for count in counts:
                    self.write("f.c", kind(count))
                    result = self.tool(command, "f.c", "--always")
                    self.assertIn(f"f.c:2:3: {verdict}", result.stderr)
                    self.assertNotIn(LIMIT, result.stderr)
                    sizes.append(len(result.stdout))
                self.assertLess(sizes[2] - sizes[1], 2.6 * (sizes[1] - sizes[0]), sizes)
        self.assertNotIn(LIMIT, self.tool("deps", "f.c").stdout)

    def test_flags(self):
        self.check_growth(flags, 40)
        self.check_growth(choices, 40)
        self.check_growth(flagged_loops, 16)

    def test_temporaries(self):
        self.check_growth(temporaries, 200)
        self.check_growth(index_temporaries, 200)

    def test_statements(self):
        self.check_growth(statements, 200)
        self.check_growth(inner_loops, 24)

    def test_offsets(self):
        self.check_growth(offsets, 28)

    def test_tables_of_rows(self):
        self.check_growth(tables, 28)

    def test_rows_at_offsets(self):
        self.check_growth(rows, 16)


class LimitTest(Case):
    COSTLY = scattered(300)

    def test_effort_lets_a_costly_nest_through(self):
        self.write("f.c", self.COSTLY)
        refused = self.tool("optimize", "f.c", "--always")
        self.assertEqual(refused.stdout, self.COSTLY)
        self.assertRegex(refused.stderr, f"{LIMIT}.* --effort=10 ")
        accepted = self.tool("optimize", "f.c", "--always", "--effort=10")
        self.assertIn(VERDICTS["optimize"], accepted.stderr)
        self.assertNotIn(LIMIT, accepted.stderr)

    def test_other_files_change_nothing(self):
        texts = {"costly.c": self.COSTLY, "flags.c": flags(8), "scale.c": SCALE,
                 "rows.c": rows(4), "statements.c": statements(40), "again.c": flags(8)}
        for name, text in texts.items():
            self.write(name, text)
        alone = [self.tool("optimize", name, "--always", "--diff") for name in texts]
        for jobs in ("-j1", "-j2"):
            with self.subTest(jobs):
                together = self.tool("optimize", *texts, "--always", "--diff", jobs)
                self.assertEqual(together.stdout, "".join(result.stdout for result in alone))
                notes = re.sub(r"^\[\d+/\d+\] .*\n", "", together.stderr, flags=re.M)
                self.assertCountEqual(notes.splitlines(),
                                      "".join(result.stderr for result in alone).splitlines())
