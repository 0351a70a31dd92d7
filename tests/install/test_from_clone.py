"""Builds a clone of the last commit, installs and packages it, and deletes it before any use."""

import os
import shutil
import subprocess
import unittest

from tests.harness import BINARY, ROOT, run
from tests.install.case import InstallationCase
from tests.install.reuse import launcher_variables


@unittest.skipUnless((ROOT / ".git").exists(), "the sources are not a git checkout")
class CloneTest(InstallationCase):
    def test_the_installation_and_the_package_outlive_their_sources(self):
        clone, prefix, unpacked = (self.directory / name for name in ("clone", "prefix", "deb"))
        run(["git", "clone", ROOT.as_uri(), clone])
        launcher = launcher_variables(self.directory / "objects.json", ROOT, BINARY.parent.parent)
        # This may take longer than the harness allows a command.
        subprocess.run([clone / "scripts/build", "loopwright"], check=True,
                       env={**os.environ, **launcher})
        run(["cmake", "--install", "build", "--prefix", prefix], clone)
        run(["cpack", "--config", "build/CPackConfig.cmake", "-B", self.directory / "out"], clone)
        shutil.rmtree(clone)

        with self.subTest("cmake --install"):
            self.check_installation(prefix)
        with self.subTest("the .deb"):
            [package] = (self.directory / "out").glob("loopwright_*.deb")
            self.assertIn("libclang-cpp19", run(["dpkg-deb", "--field", package, "Depends"]).stdout)
            self.assertIn("Inst loopwright",
                          run(["apt-get", "install", "--simulate", "--reinstall",
                               "--no-install-recommends", package]).stdout)
            run(["dpkg-deb", "--extract", package, unpacked])
            self.check_installation(unpacked / "usr")
