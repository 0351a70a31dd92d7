"""What `transform` says when it will not apply steps."""

from tests.cli.case import SCALE, SKEWED, Case


class RefusalTest(Case):
    def refusal(self, text, *steps):
        result = self.transform(text, *steps, status=1)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def test_interchange_gives_a_witness_and_a_skew(self):
        self.assertEqual(self.refusal(SKEWED, "interchange(i,j)"), """\
f.c:3:3: error: interchange(i,j) would reverse a flow dependence on 'a' [loopwright-illegal]
f.c:5:7: note: a[1][1] is written here at (i=1, j=1)
f.c:5:17: note: and read here at (i=2, j=0): distance (1,-1), direction (<,>)
f.c:3:3: note: skew(j,i:1) first would make it legal
""")
        self.transform(SKEWED, "skew(j,i:1)", "interchange(i,j)")

    def test_tiling_names_the_boundary(self):
        self.assertEqual(self.refusal(SKEWED, "tile(i:8,j:8)"), """\
f.c:3:3: error: tile(i:8,j:8) would reverse a flow dependence on 'a' [loopwright-illegal]
f.c:5:7: note: a[1][8] is written here at (i=1, j=8)
f.c:5:17: note: and read here at (i=2, j=7): distance (1,-1), direction (<,>)
f.c:4:5: note: the dependence crosses a boundary between tiles of 'j' backwards
f.c:3:3: note: skew(j,i:1) first would make it legal
""")

    def test_the_hinted_skew_is_just_large_enough(self):
        steep = SKEWED.replace("j + 1", "j + 3").replace("j < 99", "j < 97")
        self.assertIn("skew(j,i:3) first", self.refusal(steep, "interchange(i,j)"))
        self.refusal(steep, "skew(j,i:2)", "interchange(i,j)")

    def test_a_race_has_no_skew(self):
        message = self.refusal(SKEWED, "parallel(i)")
        self.assertIn("parallel(i) would race on a flow dependence on 'a'", message)
        self.assertNotIn("skew", message)

    def test_only_the_result_of_the_whole_list_is_judged(self):
        self.transform(SKEWED, "interchange(i,j)", "reverse(j)")

    def test_an_indirect_subscript_is_unknown_and_not_illegal(self):
        text = "int a[9], at[9];\nvoid f(void) { for (int i = 0; i < 9; i++) a[at[i]] = i; }\n"
        message = self.refusal(text, "reverse(i)")
        self.assertIn("might reverse an output dependence on 'a' [loopwright-unknown]", message)
        self.assertIn("the subscript of a[at[i]] is not affine", message)

    def test_an_unknown_call_is_pointed_at(self):
        message = self.refusal("void g(int);" + SCALE.replace("a[j][i] *= 2", "g(j)"),
                               "interchange(i,j)")
        self.assertIn("[loopwright-unknown]", message)
        self.assertRegex(message, r"f.c:5:7: note: .*'g'")

    def test_a_pragma_on_the_loop_is_respected(self):
        text = SCALE.replace("  for (int i", "#pragma omp parallel for\n  for (int i")
        self.assertRegex(self.refusal(text, "interchange(i,j)"), r"f.c:3:1: note: this pragma")

    def test_a_refusal_writes_nothing(self):
        self.write("f.c", SKEWED)
        self.write("old.c", "old")
        before = self.files()
        for destination in (["--in-place"], ["-o", "old.c"], ["-o", "new.c"]):
            self.tool("transform", "f.c", "--step", "interchange(i,j)", *destination, status=1)
            self.assertEqual(self.files(), before)
