"""Installs simtcheck, moves it, and uses it from a copy of the example as another project would."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CMAKE, CTEST, BUILD, NVCC, GENERATOR = sys.argv[1:]


class Package(unittest.TestCase):
    def test_example_finds_shrinks_and_replays_its_race(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        root = Path(scratch.name)

        def run(*words: str | Path, status: int = 0) -> str:
            done = subprocess.run(words, cwd=root, capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
            return done.stdout

        run(CMAKE, "--install", BUILD, "--prefix", root / "installed")
        prefix = (root / "installed").rename(root / "moved elsewhere")
        self.assertFalse([path for path in prefix.glob("lib/cmake/*/*") if BUILD in path.read_text()])
        shutil.copytree(prefix / "share/doc/simtcheck/examples/quickstart", root / "example")

        # 90-real embeds no PTX, which the two CMake functions must mend.
        settings = {"CMAKE_PREFIX_PATH": prefix, "CMAKE_CUDA_COMPILER": NVCC, "CMAKE_CUDA_ARCHITECTURES": "90-real"}
        definitions = [f"-D{name}={value}" for name, value in settings.items()]
        run(CMAKE, "-S", "example", "-B", "build", "-G", GENERATOR, "-DPLANT_BUG=ON", *definitions)
        run(CMAKE, "--build", "build")

        simtcheck = prefix / "bin/simtcheck"
        report = run(
            simtcheck, "fuzz", "--suite", "build/properties", "--seed", "1", "--out", "example/cases", status=1
        )
        self.assertRegex(report, r"(?s)race: .*histogram\.cu:\d+ \| .*atomicAdd.*blocks = 1\n.*n = 1\n")

        tests = run(CTEST, "--test-dir", "build", "--output-on-failure", status=8)
        self.assertIn("3 tests failed out of 3", tests)
        self.assertIn("in the way that was recorded", tests)
        self.assertRegex(tests, r"(?s)Test +#\d: smoke .*race: ")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "only Debian and its kin make a .deb")
    def test_deb_names_a_version_of_all_that_it_needs(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            cpack = [str(Path(CMAKE).with_name("cpack")), "--config", f"{BUILD}/CPackConfig.cmake", "-B", folder]
            subprocess.run(cpack, check=True)
            (deb,) = Path(folder).glob("*.deb")
            depends = subprocess.check_output(["dpkg-deb", "--field", deb, "Depends"], text=True).strip()
        self.assertRegex(depends, r"^librapidcheck-dev .*libc6 ")
        self.assertNotIn("cuda", depends)
        for dependency in depends.split(", "):
            self.assertRegex(dependency, r"^\S+ \([<>]\S+ \S+\)$")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
