"""What `deps` says."""

import json

from tests.cli.case import SKEWED, Case

PRODUCT = """\
void product(int n, double *restrict a, double *restrict b, double *restrict c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
"""


class ReportTest(Case):
    def deps(self, text, *options):
        self.write("f.c", text)
        return self.tool("deps", "f.c", *options).stdout

    def region(self, text, *options):
        [region] = json.loads(self.deps(text, "--format=json", *options))["regions"]
        return region

    def test_text_reads_like_a_textbook(self):
        self.assertEqual(self.deps(SKEWED), """\
f.c:3: region in 'blur', to line 5

  Statements
    S1: a[i][j] = a[i - 1][j + 1];   (line 5)
        IN = {a[i - 1][j + 1]}   OUT = {a[i][j]}

  Dependences
    flow  S1 -> S1  a[i][j] -> a[i - 1][j + 1]  distance (1,-1)  direction (<,>)  carried by i

  Loops
    i    line 3  serial: carries flow S1 -> S1 on a
      j  line 4  parallel

  Nests
    (i,j), innermost at line 4
      legal orders: (i,j)
      tileable bands: none
""")

    def test_signs(self):
        self.assertIn("direction (+,-)", self.deps(SKEWED, "--signs"))

    def test_json_names_its_schema_and_file(self):
        report = json.loads(self.deps(SKEWED, "--format=json"))
        self.assertEqual((report["schema"], report["file"]), (1, "f.c"))

    def test_straight_line_code(self):
        text = "int a, b, c;\nvoid f(void) {\n  a = 1;\n  b = 2;\n  a = 3;\n  c = a + b;\n}\n"

        def edges(*options):
            return sorted((each["kind"], each["source"], each["sink"], each["distance"])
                          for each in self.region(text, *options)["dependences"])

        direct = [("flow", "S2", "S4", []), ("flow", "S3", "S4", []), ("output", "S1", "S3", [])]
        self.assertEqual(edges("--direct"), direct)
        self.assertEqual(edges(), [("flow", "S1", "S4", []), *direct])
        self.assertEqual(self.region(text)["concurrent"], [["S1", "S2"], ["S2", "S3"]])
        self.assertIn("loop-independent", self.deps(text))

    def test_flat_product_has_every_order_and_one_band(self):
        region = self.region(PRODUCT)
        self.assertEqual([loop["parallel"] for loop in region["loops"]], [True, True, False])
        self.assertEqual({(each["kind"], *each["distance"], each["exact"])
                          for each in region["dependences"]},
                         {(kind, 0, 0, None, True) for kind in ("flow", "anti", "output")})
        [nest] = region["nests"]
        self.assertEqual(sorted(map("".join, nest["legal_orders"])),
                         ["ijk", "ikj", "jik", "jki", "kij", "kji"])
        self.assertEqual(nest["tileable_bands"], [["i", "j", "k"]])
        self.assertEqual(region["assumptions"], [])

    def test_pointers_without_restrict_are_an_assumption(self):
        region = self.region(PRODUCT.replace("restrict ", ""))
        self.assertEqual(sorted(each["text"] for each in region["assumptions"]),
                         ["c and a do not overlap", "c and b do not overlap"])

    def test_a_scalar_is_private_unless_data_decides_a_last_value_that_is_read(self):
        text = """double a[9];
                  double f(void) {
                    double t;
                    for (int i = 0; i < 9; i++) if (TEST) { t = a[i]; a[i] = t * t; }
                    return RESULT;
                  }"""
        for test, result, verdict in [("i < 7", "t", "parallel with private t"),
                                      ("a[i] > 0", "0", "parallel with private t"),
                                      ("a[i] > 0", "t", "serial: may carry")]:
            self.assertIn(verdict, self.deps(text, "--", f"-DTEST={test}", f"-DRESULT={result}"))

    def test_an_indirect_subscript_is_inexact(self):
        text = "int a[9], at[9];\nvoid f(void) { for (int i = 0; i < 9; i++) a[at[i]] = i; }\n"
        [dependence] = self.region(text)["dependences"]
        self.assertEqual((dependence["kind"], dependence["exact"]), ("output", False))
        self.assertIn("(may exist)", self.deps(text))

    def test_a_loop_with_an_unknown_call_is_listed_as_skipped(self):
        text = "void g(int);\nvoid f(void) {\n  for (int i = 0; i < 9; i++)\n    g(i);\n}\n"
        self.assertRegex(self.deps(text), r"^f.c:3: loop in 'f' not analysed: .*'g'.* \(line 4\)\n")

    def test_an_empty_file(self):
        self.assertEqual(self.deps(""), "f.c: no loops or assignments to analyse\n")
