"""Files with permissions, links and awkward names."""

import json

from tests import harness
from tests.cli.case import SCALE, Case

SWAPPED = """\
double a[100][100];
void scale(void) {
  for (int j = 0; j < 50; j++)
    for (int i = 0; i < 100; i++)
      a[j][i] *= 2;
}
"""

QUOTES = r"""int printf(const char *, ...);
int a[300], b[300];
void work(void) {
  for (int é = 0; é < 20; é++)  // "quoted" */
    a[é + '"'] = b[é + '\\' /* %s \ */] + (int)sizeof "*/\"" + é;
}
int main(void) {
  work();
  printf("%d\n", a['"' + 3]);
}
"""


class FileTest(Case):
    def test_in_place_keeps_permissions_and_links(self):
        path = self.write("f.c", SCALE)
        path.chmod(0o640)
        link = self.directory / "link.c"
        link.symlink_to("f.c")
        result = self.tool("transform", "link.c", "--step", "interchange(i,j)", "--in-place")
        self.assertEqual(result.stdout, "")
        self.assertEqual(self.files(), dict.fromkeys(["f.c", "link.c"], SWAPPED.encode()))
        self.assertTrue(link.is_symlink())
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)

    def test_names_and_subscripts_stay_text(self):
        expected = self.output_of(QUOTES)
        for name in ['say "hi" \\n.c', "ends*/a comment é??).c"]:
            with self.subTest(name):
                self.write(name, QUOTES)
                report = json.loads(self.tool("deps", name, "--format=json").stdout)
                self.assertEqual(report["file"], name)
                self.assertEqual(report["regions"][0]["statements"][0]["out"], ["a[é + '\"']"])

                self.tool("offload", name, "--always", "--device=cpu", "-o", "new.c")
                program = harness.build_offloaded(self.directory / "new", "-std=c11",
                                                  "-pedantic-errors", self.directory / "new.c")
                output, trace = harness.run_on_device(program)
                self.assertEqual(output, expected)
                self.assertTrue(harness.commands(trace, "kernel"), "no kernel ran")
