"""A pass must mean that the work was checked, and no file may be lost on the way."""

import json
import os
import shutil
import signal
import subprocess
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from support import SIMTCHECK, HarnessTest

ENDINGS = os.environ["ENDINGS"]
SUITE = os.environ["SIMTCHECK_SUITE"]
ROOT = Path(__file__).resolve().parents[2]
WITH_BUG = os.environ | {"BUG": "1"}
FINDING, REFUSED = 66, 125


def soon(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_running(process: int) -> bool:
    try:
        return "State:\tZ" not in Path(f"/proc/{process}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


class Runs(HarnessTest):
    def ending(self, name: str, *options: str, status: int) -> str:
        return self.simtcheck("run", *options, "--", ENDINGS, name, status=status, timeout=30)

    def test_a_rule_for_one_kernel_leaves_another_with_the_same_lines(self) -> None:
        (self.folder / "rules").write_text("race function legacy\n")
        output = self.ending("two-kernels", "--suppressions", "rules", status=FINDING)
        self.assertIn("in kernel (anonymous namespace)::racy", output)
        self.assertNotIn("::legacy", output)

    def test_a_glob_that_matches_no_kernel(self) -> None:
        for glob in ["racey", "racy,fine"]:
            self.assertIn("nothing was checked", self.ending("race", "--kernels", glob, status=REFUSED))
        self.assertIn("1 kernel unchecked", self.ending("race", "--kernels", "fine", status=0))

    def test_a_failed_kernel_that_nobody_asks_about(self) -> None:
        self.assertIn("| __global__ void check", self.ending("assert", status=FINDING))
        self.assertIn("| __global__ void stop", self.ending("trap", status=FINDING))
        self.ending("expected-trap", status=0)
        self.assertIn("its grid of 0 x 1 x 1 blocks", self.ending("bad-launch-then-abort", status=FINDING))

    def test_a_report_that_cannot_be_written(self) -> None:
        for name in ["out-of-descriptors", "out-of-room"]:
            self.assertIn("findings may be missing", self.ending(name, status=REFUSED))

    def test_work_that_never_ran(self) -> None:
        for name in ["_exit", "quick_exit", "exec", "left-spinning"]:
            self.assertIn("launches unfinished", self.ending(name, status=REFUSED))

    def test_work_that_is_queued_at_exit(self) -> None:
        self.assertIn("race:", self.ending("forked", status=FINDING))
        self.assertIn("hang:", self.ending("behind-a-spin", status=FINDING))

    def test_correct_programs_that_end_oddly(self) -> None:
        self.ending("deep-recursion", status=0)
        self.ending("pthread_exit", status=0)

    def test_a_crash_is_still_a_crash_while_pages_are_watched(self) -> None:
        self.ending("crash", status=128 + signal.SIGSEGV)


class Stragglers(HarnessTest):
    def test_a_child_that_outlives_the_program(self) -> None:
        self.simtcheck("run", "--", ENDINGS, "background", status=FINDING)
        self.simtcheck("run", "--", "sh", "-c", '"$0" deep-recursion; "$0" race &', ENDINGS, status=FINDING)

    def test_a_child_that_never_ends(self) -> None:
        script = '"$0" deep-recursion; sleep 1000 & echo $! > child'
        self.assertIn("still ran", self.simtcheck("run", "--", "sh", "-c", script, ENDINGS, status=REFUSED))
        self.assertFalse(is_running(int((self.folder / "child").read_text())))

    def test_findings_come_at_once_and_nothing_outlives_a_killed_run(self) -> None:
        scratch, log = self.folder / "scratch", self.folder / "log"
        scratch.mkdir()
        command = [SIMTCHECK, "run", "--", "sh", "-c", '"$0" race-then-loop; true', ENDINGS]
        with (
            log.open("w") as errors,
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, env=os.environ | {"TMPDIR": str(scratch)}
            ) as run,
        ):
            assert run.stdout is not None
            program = int(run.stdout.readline())
            told = soon(lambda: "race: unordered" in log.read_text())
            run.kill()
        self.assertTrue(told)
        self.assertTrue(soon(lambda: not is_running(program) and not any(scratch.iterdir())))


class Campaigns(HarnessTest):
    def shard(self, shard: str, out: str, *words: str | Path, status: int = 0, bug: bool = False) -> None:
        line: list[str | Path] = ["fuzz", "--seed", "7", "--cases", "20", "--shard", shard, "--out", out, *words]
        self.simtcheck(*line, status=status, env=WITH_BUG if bug else None)

    def test_a_property_that_drops_every_case_until_the_time_is_up(self) -> None:
        self.assertFalse(self.fuzz("--time", "0.3", "drops-all", cases=10**9, status=1)["passed"])

    def test_a_glob_that_matches_no_kernel(self) -> None:
        self.assertFalse(self.fuzz("--kernels", "racey", "races", cases=5, status=REFUSED)["passed"])
        for shard in ["0/2", "1/2"]:
            self.shard(shard, "out", "--kernels", "racey", "races")
        self.assertIn("nothing was checked", self.simtcheck("merge", "out", status=REFUSED))

    def test_the_report_tells_what_was_not_checked(self) -> None:
        self.assertEqual(self.fuzz("--checks", "none", "races", cases=5, status=0)["options"], {"checks": False})
        self.assertIn("unchecked: every kernel", self.output)
        (self.folder / "rules").write_text("race function racy\n")
        report = self.fuzz("--suppressions", "rules", "races", cases=5, status=0)
        self.assertEqual(report["checked"]["suppressions"], {"race function racy": 5})
        self.assertIn("suppressed: 5 by the rule race function racy", self.output)

    def test_races_in_other_processes(self) -> None:
        for name in ["races-in-child", "races-in-program"]:
            self.assertEqual([failure["kind"] for failure in self.failures(name, cases=2)], ["race"])

    def test_saved_cases_in_ctest(self) -> None:
        def listing(folder: Path) -> str:
            settings = {"simtcheck": SIMTCHECK, "suite": SUITE, "saved_cases": folder}
            script = [f"set({name} [==[{value}]==])" for name, value in settings.items()]
            script += [f"include([==[{ROOT}/cmake/SimtcheckListTests.cmake]==])"]
            (self.folder / "CTestTestfile.cmake").write_text("\n".join(script))
            command = [os.environ["CTEST"], "-R", "^case/"]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
            return f"{done.stdout}{done.stderr}status {done.returncode}"

        cases = self.folder / "[v2]" / "cases"
        self.assertRegex(listing(cases), r"(?s)which is not a folder.*status [1-9]")
        cases.mkdir(parents=True)
        (cases / "one.json").write_text('{"format": 1, "property": "fails-with-bug", "input": {"n": 1}}')
        self.assertRegex(listing(cases), r"(?s)case/one.json.*status 0")

    def test_a_failure_is_not_dropped_for_another_try_of_its_shard(self) -> None:
        self.shard("0/1", "a", "fails-with-bug")
        self.shard("0/1", "b", "fails-with-bug", status=1, bug=True)
        self.simtcheck("merge", "a", "b", status=1)

    def test_a_killed_shard_counts_as_missing(self) -> None:
        self.shard("0/1", "out", "fails-with-bug")
        command = [SIMTCHECK, "fuzz", "--seed", "7", "--cases", "9999", "--shard", "0/1", "--out", "out"]
        with subprocess.Popen([*command, "fails-with-bug", "slow"], cwd=self.folder, env=WITH_BUG) as shard:
            saved = soon(lambda: any(self.folder.glob("out/*/fails-*.json")))
            shard.kill()
        self.assertTrue(saved)
        self.simtcheck("merge", "out", status=REFUSED)

    def test_shards_of_other_options_or_builds(self) -> None:
        self.shard("0/2", "out", "fails-with-bug")
        self.shard("1/2", "out", "--checks", "none", "fails-with-bug")
        self.assertIn("differ in options", self.simtcheck("merge", "out", status=REFUSED))
        copy = Path(shutil.copy(SUITE, self.folder))
        self.shard("1/2", "out", "--suite", copy, "fails-with-bug")
        self.simtcheck("merge", "out", status=0)
        copy.write_bytes(copy.read_bytes() + b"another build")
        self.shard("1/2", "out", "--suite", copy, "fails-with-bug")
        self.assertIn("differ in build", self.simtcheck("merge", "out", status=REFUSED))

    def test_our_launches_do_not_throw_an_earlier_error(self) -> None:
        self.fuzz("launches-after-a-handled-error", cases=1, status=0)


class Files(HarnessTest):
    def test_an_edited_case_is_kept(self) -> None:
        self.simtcheck("fuzz", "--seed", "1", "--cases", "20", "fails-with-bug", status=1, env=WITH_BUG)
        (path,) = self.out.iterdir()
        text = json.dumps(self.load(path) | {"comment": "From a user.", "input": {"n": 777777}, "shrunk": False})
        path.write_text(text)
        for options, files in [(["--no-shrink"], 2), (["--no-shrink"], 2), ([], 3), ([], 3)]:
            self.simtcheck("fuzz", "--seed", "1", "--cases", "20", *options, "fails-with-bug", status=1, env=WITH_BUG)
            self.assertEqual((path.read_text(), len(list(self.out.iterdir()))), (text, files))

    def test_files_are_written_though_nobody_listens(self) -> None:
        for plumbing in ["2>&1 | head -n 1", ">&-", ">&- 2>&-"]:
            shutil.rmtree(self.out, ignore_errors=True)
            script = f'rm -f r.json; "$0" fuzz --seed 1 --cases 20 --json r.json fails-with-bug {plumbing}'
            subprocess.run(["sh", "-c", script, SIMTCHECK], cwd=self.folder, env=WITH_BUG, check=False)
            self.assertFalse(self.load("r.json")["passed"])
            self.assertEqual(len(list(self.out.iterdir())), 1)

    def test_a_failed_write_to_standard_output_is_an_error(self) -> None:
        for words in [["list"], ["--version"], ["fuzz", "--cases", "1", "fails-with-bug"]]:
            with Path("/dev/full").open("w") as full:
                done = subprocess.run([SIMTCHECK, *words], cwd=self.folder, stdout=full, check=False)
            self.assertEqual(done.returncode, REFUSED, words)

    def test_no_old_report_survives(self) -> None:
        report = self.folder / "r.json"
        for command, *words in [
            ["run", "--seed", "x", "--", ENDINGS],
            ["run", "--suppressions", "absent", "--", ENDINGS],
            ["run", "--load-schedule", "absent", "--", ENDINGS],
            ["fuzz", "no-such-property"],
            ["merge", "absent"],
        ]:
            report.write_text('{"passed": true}')
            self.simtcheck(command, "--json", report, *words, status=REFUSED)
            self.assertEqual(report.read_text(), "", words)

    def test_a_program_taken_for_a_report_is_spared(self) -> None:
        program = Path(shutil.copy(ENDINGS, self.folder))
        self.simtcheck("run", "--json", program, status=REFUSED)
        self.assertEqual(program.read_bytes(), Path(ENDINGS).read_bytes())

    def test_attachments_whose_names_become_one(self) -> None:
        (failure,) = self.failures("attachments", cases=1)
        self.assertEqual({(self.folder / path).read_text() for path in failure["attachments"]}, {"input", "output"})

    def test_a_noncharacter_in_junit(self) -> None:
        self.failures("noncharacter", "--junit", "r.xml", cases=1)
        self.assertIsNotNone(ElementTree.parse(self.folder / "r.xml").find(".//failure"))

    def test_a_field_named_in_latin_1(self) -> None:
        (failure,) = self.failures("latin-1-field", cases=20)
        self.assertEqual(list(failure["input"].values()), [50])
        self.simtcheck("replay", failure["case_file"], status=1)


if __name__ == "__main__":
    unittest.main()
