"""Bad input gets a clear error and exit status 2, and no file is touched."""

from tests.cli.case import SCALE, Case
from tests.harness import step_options


class BadInputTest(Case):
    def setUp(self):
        super().setUp()
        self.write("f.c", SCALE)
        self.write("twice.c", SCALE + SCALE.replace("scale", "again"))
        self.write("broken.c", SCALE.replace("*= 2;", "*= missing;"))
        self.write("folder/out.c", "old")

    def rejects(self, message, *arguments):
        with self.subTest(arguments):
            before = self.files()
            result = self.tool(*arguments, status=2)
            self.assertIn(message, result.stderr)
            self.assertEqual(result.stdout, "")
            self.assertEqual(self.files(), before)

    def rejects_steps(self, message, *steps, name="f.c"):
        self.rejects(message, "transform", name, "--in-place", *step_options(steps))

    def test_files(self):
        for command in (["deps"], ["offload"], ["transform", "--step=reverse(i)"]):
            command += ["-o", "folder/out.c"]
            self.rejects("cannot read 'absent.c'", *command, "absent.c")
            self.rejects("cannot read 'folder'", *command, "folder")
            self.rejects("broken.c:5:18: error: use of undeclared identifier", *command, "broken.c")
            self.rejects("expected a source file", *command)
        self.rejects("'broken.c' does not compile", "offload", "broken.c", "--in-place")
        self.rejects("cannot write 'absent/out.c'", "offload", "f.c", "-o", "absent/out.c")
        self.rejects("cannot write 'folder'", "offload", "f.c", "-o", "folder")
        self.rejects("no usable compile_commands.json in 'folder'", "deps", "f.c", "-p", "folder")

    def test_options(self):
        self.rejects("expected a command")
        self.rejects("frobnicate", "frobnicate", "f.c")
        self.rejects("--frobnicate", "deps", "f.c", "--frobnicate")
        self.rejects("'yaml'", "deps", "f.c", "--format=yaml")
        self.rejects("'abacus'", "offload", "f.c", "--device=abacus")
        self.rejects("'sloppy'", "offload", "f.c", "--fp=sloppy")
        self.rejects("16, 32 or 64", "offload", "f.c", "--vector-bytes=24")
        self.rejects("neither -o nor --diff", "offload", "f.c", "--in-place", "--diff")
        self.rejects("neither -o nor --diff", "offload", "f.c", "--in-place", "-o", "new.c")
        self.rejects("config needs --cflags", "config")

    def test_selections(self):
        self.rejects("defines no function 'other'", "deps", "f.c", "--function=other")
        self.rejects("no loop or statement at line 40", "deps", "f.c", "--line=40")
        self.rejects("lines count from 1", "deps", "f.c", "--line=0")

    def test_malformed_steps(self):
        self.rejects_steps("transform needs a --step")
        self.rejects_steps("'rotate(i)' is not a step; the steps are interchange(i,j)", "rotate(i)")
        self.rejects_steps("write it like interchange(i,j)", "interchange(i")
        self.rejects_steps("write it like tile(i:32,j:32)", "reverse(i)", "tile(i)")
        self.rejects_steps("is not 0", "tile(i:0)")

    def test_loop_names(self):
        self.rejects_steps("there is no loop 'k'; the loops are i@3, j@4", "interchange(i,k)")
        self.rejects_steps("there is no loop 'i@4'", "reverse(i@4)")
        self.rejects_steps("there is no loop 'i.tile'", "parallel(i.tile)")
        self.rejects_steps("names the loop 'i' twice", "interchange(i,i)")
        self.rejects_steps("must come before", "vectorize(j)", "unroll-jam(j:2)")
        self.rejects_steps("write one of i@3, i@9", "reverse(i)", name="twice.c")
        self.rejects_steps("not nested in one another", "interchange(i@3,j@10)", name="twice.c")
