"""Files with permissions, links and awkward names, and writes that must lose nothing."""

import json
import os
import struct
import subprocess
import unittest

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

SWAP = ["transform", "f.c", "--step", "interchange(i,j)"]

# As the kernel stores it: the owner, user 12345, the group, the mask and others.
ACL = struct.pack("<I", 2) + b"".join(
    struct.pack("<HHi", *entry)
    for entry in [(1, 6, -1), (2, 6, 12345), (4, 4, -1), (16, 6, -1), (32, 0, -1)])


class FileTest(Case):
    def refuses(self, reason, *arguments, shell='exec "$@"'):
        """The command, which `shell` runs, gives an error and changes no file."""
        before = self.files()
        result = harness.run(["bash", "-c", shell, "-", harness.BINARY, *arguments],
                             self.directory, 2)
        self.assertRegex(result.stderr, f"loopwright: error: .*{reason}")
        self.assertEqual(self.files(), before)

    def test_in_place_keeps_owner_and_attributes(self):
        path = self.write("f.c", SCALE)
        if os.geteuid() == 0:
            os.chown(path, 12345, 54321)
        os.setxattr(path, "user.note", b"kept\0")
        os.setxattr(path, "system.posix_acl_access", ACL)

        def properties():
            status = path.stat()
            return (status.st_uid, status.st_gid, status.st_mode,
                    {name: os.getxattr(path, name) for name in os.listxattr(path)})

        before = properties()
        self.tool(*SWAP, "--in-place")
        self.assertEqual((self.files(), properties()), ({"f.c": SWAPPED.encode()}, before))

    def test_in_place_takes_no_access_list_from_the_directory(self):
        path = self.write("f.c", SCALE)
        os.setxattr(self.directory, "system.posix_acl_default", ACL)
        self.tool(*SWAP, "--in-place")
        self.assertEqual(self.read("f.c"), SWAPPED)
        self.assertNotIn("system.posix_acl_access", os.listxattr(path))

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_an_owner_that_cannot_be_kept_is_refused(self):
        path = self.write("f.c", SCALE)
        os.chown(path, 12345, 12345)
        self.refuses("lose its owner", *SWAP, "--in-place",
                     shell='exec setpriv --bounding-set=-chown "$@"')

    def test_hard_links_are_not_parted(self):
        os.link(self.write("f.c", SCALE), self.directory / "twin.c")
        for destination in (["--in-place"], ["-o", "f.c"], ["-o", "twin.c"]):
            self.refuses("hard links", *SWAP, *destination)

    def test_a_read_only_file_is_left_alone(self):
        self.write("f.c", SCALE).chmod(0o444)
        self.write("old.c", "old").chmod(0o444)
        for destination in (["--in-place"], ["-o", "f.c"], ["-o", "old.c"]):
            self.refuses("read-only", *SWAP, *destination)

    def test_an_edit_during_the_run_is_kept(self):
        text = '#include "pause.h"\n' + SCALE
        os.mkfifo(self.directory / "pause.h")
        for destination in (["--in-place"], ["-o", "f.c"]):
            self.write("f.c", text)
            with subprocess.Popen([harness.BINARY, *SWAP, *destination], cwd=self.directory,
                                  stderr=subprocess.PIPE, text=True) as running:
                # The pipe opens once the source has been read.
                with open(self.directory / "pause.h", "w"):
                    self.write("f.c", text.replace("2;", "3;"))
                self.assertIn("changed since it was read", running.communicate()[1])
            self.assertEqual(running.returncode, 2)
            self.assertEqual(self.files(), {"f.c": text.replace("2;", "3;").encode()})

    def test_a_rewrite_may_go_to_its_own_source(self):
        self.write("f.c", SCALE)
        self.tool(*SWAP, "-o", "./f.c")
        self.assertEqual(self.files(), {"f.c": SWAPPED.encode()})

    def test_no_result_replaces_an_input(self):
        self.write("f.c", '#include "f.h"\n' + SCALE)
        self.write("flags.rsp", "-O2")
        self.write("compile_commands.json", json.dumps(
            [{"directory": str(self.directory), "file": "f.c", "command": "cc @flags.rsp -c f.c"}]))
        os.link(self.write("f.h", "int n;\n"), self.directory / "twin.h")
        (self.directory / "link.c").symlink_to("f.c")
        others = ["f.h", "twin.h", "flags.rsp", "compile_commands.json"]
        for command in (["deps", "f.c", "-o"], ["deps", "-p", ".", "--format=json", "-o"],
                        ["check", "f.c", "-o"], ["check", "f.c", "--export-fixes"],
                        ["audit", "f.c", "-o"], ["offload", "f.c", "--graph=dot", "-o"],
                        [*SWAP, "--diff", "-o"], [*SWAP, "-o", "new.c", "--depfile"]):
            for name in ["f.c", "link.c", *others]:
                with self.subTest(command=command, name=name):
                    self.refuses("which is an input", *command, name)
        for name in others:
            self.refuses("which is an input", *SWAP, "-o", name)

    def test_the_inputs_of_a_broken_file_are_inputs_too(self):
        self.write("f.c", SCALE)
        self.write("broken.c", '#include "broken.h"\n')
        self.write("broken.h", "int n = ;\n")
        for command in ("deps", "check"):
            for name in ("broken.c", "broken.h"):
                self.refuses("which is an input", command, "f.c", "broken.c", "-o", name)

    def test_two_results_do_not_share_a_file(self):
        self.write("f.c", SCALE)
        (self.directory / "link").symlink_to("new")
        for name in ("new", "./new", "link"):
            self.refuses("the same file", *SWAP, "-o", "new", "--depfile", name)
            self.refuses("the same file", "check", "f.c", "-o", "new", "--export-fixes", name)

    def test_a_full_disk_loses_nothing(self):
        self.write("f.c", SCALE + "\n" * 2000)
        self.write("old.c", "old")
        for destination in (["--in-place"], ["-o", "old.c"], ["-o", "new.c"], ["--diff"]):
            self.refuses("File too large", *SWAP, *destination, shell='ulimit -f 1; exec "$@"')
        self.refuses("No space left", *SWAP, "-o", "/dev/full")
        for command in (SWAP, ["--help"], ["--version"], ["check", "f.c", "--format=sarif"]):
            self.refuses("standard output: No space left", *command, shell='exec "$@" >/dev/full')

    def test_a_picture_is_not_cut_short_by_a_full_disk(self):
        if harness.run(["unshare", "-rm", "true"], status=None).returncode:
            self.skipTest("this user cannot mount a small disk")
        self.write("f.c", SCALE)
        (self.directory / "small").mkdir()
        # The one page takes Graphviz's input.
        self.refuses("No space left", "deps", "f.c", "--format=svg", shell=(
            "exec unshare -rm sh -c 'mount -t tmpfs -o size=1 small small && TMPDIR=small \"$@\"'"
            ' - "$@"'))

    def test_a_closed_pipe_is_no_crash(self):
        self.write("f.c", SCALE)
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer) as pipe:
            result = subprocess.run([harness.BINARY, *SWAP], cwd=self.directory, stdout=pipe,
                                    stderr=subprocess.PIPE)
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(result.stderr, b"")

    def test_standard_output_by_name_is_appended_to(self):
        self.write("f.c", SCALE)
        self.write("log", "first\n")
        harness.run(["bash", "-c", '"$@" >> log', "-", harness.BINARY, *SWAP, "-o", "/dev/stdout"],
                    self.directory)
        self.assertEqual(self.read("log"), "first\n" + SWAPPED)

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
