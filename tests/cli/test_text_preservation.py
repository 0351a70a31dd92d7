"""A rewrite changes the nest and keeps the user's text."""

import re

from tests.cli.case import SCALE, Case

OUTER = "for (int i = 0; i < ROWS; ++i)"
INNER = "for (int j = 0; j<COLUMNS; j += 1)"
STYLED = f"""\
/* Größe: not ASCII. */
#ifndef ROWS
#define ROWS 10
#endif
#define COLUMNS (ROWS + 3)
#define TWICE(x) (2 * (x))
int printf(const char *, ...);
int a[COLUMNS][ROWS];

void fill(void)
{{
    // before
    {OUTER} {{ // outer
        {INNER} {{
            /* inside */
            a[j][i]  +=  TWICE(i) + j + 1;   // trailing
        }}
    }}
    // after
}}

int main(void) {{
    fill();
    for (int at = 0; at < ROWS * COLUMNS; at++) printf("%d ", a[at / ROWS][at % ROWS]);
}}"""
SWAPPED = STYLED.replace(OUTER, "@").replace(INNER, OUTER).replace("@", INNER)
STEP_LISTS = [["tile(i:4,j:4)"], ["skew(j,i:1)", "interchange(i,j)"], ["reverse(j)", "parallel(i)"]]


def without_support(text):
    """Leaves out the helpers that threads need in front of a function."""
    return re.sub(r"(?ms)^/\* loopwright: generated \*/.*?^/\* loopwright: end \*/\s*", "", text)


class TextPreservationTest(Case):
    def test_interchange_moves_only_the_headers(self):
        for style in (lambda text: text, lambda text: text.replace("    ", "\t"),
                      lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text):
            self.assertEqual(self.transform(style(STYLED), "interchange(i,j)").stdout,
                             style(SWAPPED))

    def test_comments_macros_and_surroundings_survive(self):
        for steps in STEP_LISTS:
            with self.subTest(steps):
                text = without_support(self.transform(STYLED, *steps).stdout)
                self.assertTrue(text.startswith(STYLED[:STYLED.index("    " + OUTER)]), text)
                self.assertTrue(text.endswith(STYLED[STYLED.index("    // after"):]), text)
                for kept in ("// outer", "/* inside */",
                             "a[j][i]  +=  TWICE(i) + j + 1;   // trailing"):
                    self.assertEqual(text.count(kept), 1, text)

    def test_new_lines_use_the_files_tabs_and_line_ends(self):
        original = STYLED.replace("    ", "\t").replace("\n", "\r\n")
        for steps in STEP_LISTS:
            with self.subTest(steps):
                text = self.transform(original, *steps).stdout
                self.assertNotRegex(text, r"[^\r]\n|\r[^\n]")
                self.assertNotRegex(without_support(text), r"\n\t* ")

    def test_offload_keeps_line_ends_and_the_original_loops(self):
        self.write("f.c", STYLED.replace("\n", "\r\n"))
        text = self.tool("offload", "f.c", "--always", "--function=fill").stdout
        self.assertIn("lw_launch(", text)
        self.assertNotRegex(text, r"[^\r]\n|\r[^\n]")
        remaining = iter(line.strip() for line in text.splitlines())
        for line in STYLED.splitlines():
            self.assertIn(line.strip(), remaining)

    def test_a_byte_order_mark_stays_ahead_of_the_kernels(self):
        self.write("f.cpp", "\ufeffvoid fill(int (&a)[99]) {\r\n\tfor (auto &x : a) x = 1;\r\n}")
        text = self.tool("offload", "f.cpp", "--always").stdout
        self.assertIn("kernel void", text)
        self.assertEqual(text.rfind("\ufeff"), 0)
        self.assertNotIn("\n", text.replace("\r\n", ""))
        self.assertTrue(text.endswith("}"))

    def test_macro_sizes_can_change_after_the_rewrite(self):
        expected = "".join(f"{2 * i + j + 1} " for j in range(26) for i in range(23))
        for steps in STEP_LISTS:
            with self.subTest(steps):
                text = self.transform(STYLED, *steps).stdout
                self.assertEqual(self.output_of(text, "-DROWS=23"), expected)

    def test_new_names_avoid_the_users(self):
        text = SCALE.replace("*= 2", "= i_tile + j_tile") + """
            int printf(const char *, ...);
            int main(void) { scale(); printf("%g", a[49][99]); }"""
        rewritten = self.transform("int i_tile = 5;\n#define j_tile 2\n" + text, "tile(i:8,j:8)")
        self.assertEqual(self.output_of(rewritten.stdout), "7")
