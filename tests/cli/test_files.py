"""Where flags come from, which code is selected, and where results go."""

import json

from tests.cli.case import SCALE, Case

SWAPPED = """\
double a[100][100];
void scale(void) {
  for (int j = 0; j < 50; j++)
    for (int i = 0; i < 100; i++)
      a[j][i] *= 2;
}
"""

THREE_LOOPS = """\
int a[9], b[9];
void first(void) {
  for (int i = 0; i < 9; i++) a[i] = 1;
  // begin
  for (int i = 0; i < 9; i++) b[i] = 2;
  // end
}
void second(void) {
  for (int i = 0; i < 9; i++) a[i] = 3;
}
"""


class DestinationTest(Case):
    def interchange(self, *options, name="f.c"):
        return self.tool("transform", name, "--step", "interchange(i,j)", *options).stdout

    def test_standard_output(self):
        self.write("f.c", SCALE)
        self.assertEqual(self.interchange(), SWAPPED)
        self.assertEqual(self.files(), {"f.c": SCALE.encode()})

    def test_output_file(self):
        self.write("f.c", SCALE)
        self.assertEqual(self.interchange("-o", "out.c"), "")
        self.assertEqual(self.files(), {"f.c": SCALE.encode(), "out.c": SWAPPED.encode()})

    def test_in_place_keeps_permissions_and_links(self):
        path = self.write("f.c", SCALE)
        path.chmod(0o640)
        link = self.directory / "link.c"
        link.symlink_to("f.c")
        self.assertEqual(self.interchange("--in-place", name="link.c"), "")
        self.assertEqual(self.files(), dict.fromkeys(["f.c", "link.c"], SWAPPED.encode()))
        self.assertTrue(link.is_symlink())
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)

    def test_diff(self):
        self.write("f.c", SCALE)
        self.assertEqual(self.interchange("--diff"), """\
--- f.c
+++ f.c
@@ -1,6 +1,6 @@
 double a[100][100];
 void scale(void) {
-  for (int i = 0; i < 100; i++)
-    for (int j = 0; j < 50; j++)
+  for (int j = 0; j < 50; j++)
+    for (int i = 0; i < 100; i++)
       a[j][i] *= 2;
 }
""")
        self.assertEqual(self.read("f.c"), SCALE)


class FlagsTest(Case):
    def setUp(self):
        super().setUp()
        self.write("src/f.c", "int a[99];\n"
                   "void f(void) { for (int i = 9; i < 99; i++) a[i] = a[i - LAG]; }\n")

    def database(self, directory, lag):
        self.write(f"{directory}/compile_commands.json", json.dumps(
            [{"directory": str(self.directory), "file": "src/f.c",
              "command": f"cc -DLAG={lag} -c src/f.c -o f.o"}]))

    def distance(self, *options):
        report = json.loads(self.tool("deps", "src/f.c", "--format=json", *options).stdout)
        return report["regions"][0]["dependences"][0]["distance"]

    def test_database_above_the_file(self):
        self.database(".", 3)
        self.assertEqual(self.distance(), [3])
        self.assertNotIn("f.o", self.files())

    def test_a_named_database_and_explicit_flags_come_first(self):
        self.database(".", 3)
        self.database("build", 4)
        self.assertEqual(self.distance("-p", "build"), [4])
        self.assertEqual(self.distance("--", "-DLAG=5"), [5])

    def test_a_flag_that_clang_lacks_is_ignored_with_a_warning(self):
        result = self.tool("deps", "src/f.c", "--", "-DLAG=5", "-fipa-pta")
        self.assertRegex(result.stderr, r"\Aloopwright: warning: ignoring .*-fipa-pta.*\n\Z")
        self.assertIn("distance (5)", result.stdout)


class SelectionTest(Case):
    def loop_lines(self, text, *options):
        self.write("f.c", text)
        report = json.loads(self.tool("deps", "f.c", "--format=json", *options).stdout)
        return [loop["line"] for region in report["regions"] for loop in region["loops"]]

    def test_function_and_line(self):
        self.assertEqual(self.loop_lines(THREE_LOOPS), [3, 5, 9])
        self.assertEqual(self.loop_lines(THREE_LOOPS, "--function", "first"), [3, 5])
        self.assertEqual(self.loop_lines(THREE_LOOPS, "--line", "5"), [5])

    def test_a_line_selects_its_whole_nest(self):
        self.assertEqual(self.loop_lines(SCALE, "--line", "5"), [3, 4])

    def test_pragma_scop(self):
        text = THREE_LOOPS.replace("// begin", "#pragma scop").replace("// end", "#pragma endscop")
        self.assertEqual(self.loop_lines(text), [5])
        self.assertEqual(self.loop_lines(text, "--function", "second"), [9])

    def test_three_ways_to_name_one_loop(self):
        self.write("f.c", THREE_LOOPS)
        expected = THREE_LOOPS.replace("(int i = 0; i < 9; i++) a[i] = 3",
                                       "(int i = 8; i >= 0; i--) a[i] = 3")
        for options in (["reverse(i@9)"], ["reverse(i)", "--line=9"],
                        ["reverse(i)", "--function=second"]):
            self.assertEqual(self.tool("transform", "f.c", "--step", *options).stdout, expected)
