"""Signals, killed workers, stuck cases and a disk that takes no more."""

import json
import os
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path
from typing import Any

from support import SIMTCHECK, HarnessTest


def state_and_parent(process: int) -> tuple[str, int]:
    try:
        state, parent = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return "gone", 0
    return state, int(parent)


def workers_of(parent: int) -> list[int]:
    """Its children, but for the copy of itself that clears up after it."""
    processes = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
    children = (process for process in processes if state_and_parent(process)[1] == parent)
    return [child for child in children if Path(f"/proc/{child}/comm").read_text() != "simtcheck\n"]


class Mishaps(HarnessTest):
    def start(self, *words: str) -> "subprocess.Popen[str]":
        """Returns once the campaign has saved a failure."""
        command = [SIMTCHECK, "fuzz", "--seed", "1", "--json", "result.json", *words]
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        environment = os.environ | {"TMPDIR": str(self.scratch)}
        campaign = subprocess.Popen(
            command, cwd=self.folder, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self.addCleanup(campaign.communicate)
        self.addCleanup(campaign.kill)
        while not list(self.out.glob("*.json")):
            self.assertIsNone(campaign.poll())
            time.sleep(0.01)
        return campaign

    def test_ctrl_c_keeps_the_failure_and_says_what_is_left(self) -> None:
        campaign = self.start("slow/sleeps", "--cases", "1000000")
        campaign.send_signal(signal.SIGINT)
        self.assertEqual(campaign.wait(), 130)
        report = self.load("result.json")
        self.assertEqual(report["unfinished"], ["stopped by signal 2 (Interrupt)"])
        self.assertRegex(report["properties"][0]["unfinished"], r"\d+ of 1000000 cases ran")
        (case,) = self.out.iterdir()
        self.assertFalse(self.load(case)["shrunk"])
        (failure,) = self.failures("slow/sleeps", cases=1)
        self.assertEqual([self.load(path)["shrunk"] for path in (case, failure["case_file"])], [False, True])

    def test_killed_campaign_leaves_its_failure_and_no_worker(self) -> None:
        campaign = self.start("slow", "--cases", "1000000", "--jobs", "2")
        workers = workers_of(campaign.pid)
        self.assertEqual(len(workers), 2)
        campaign.kill()
        deadline = time.monotonic() + 30
        while any(state_and_parent(worker)[0] not in ("gone", "Z") for worker in workers) or any(self.scratch.iterdir()):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        self.simtcheck("replay", *self.out.glob("*.json"), status=1)

    def test_killed_worker_changes_no_result(self) -> None:
        campaign = self.start("slow/sleeps", "--cases", "600", "--jobs", "1")
        os.kill(workers_of(campaign.pid)[0], signal.SIGKILL)
        self.assertEqual(campaign.wait(), 1)
        assert campaign.stdout
        self.assertIn("a worker was killed", campaign.stdout.read())
        disturbed = self.load("result.json")
        self.assertEqual(self.fuzz("slow/sleeps", "--jobs", "4", status=1, cases=600), disturbed)

    def test_watchdog_ends_a_stuck_case(self) -> None:
        (failure,) = self.failures("slow/stuck", "--watchdog", "0.2", "--no-shrink", cases=1)
        self.assertEqual((failure["kind"], list(failure["input"])), ("timeout", ["n"]))

    def test_full_disk_prints_the_case_and_leaves_no_part_of_a_file(self) -> None:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        (self.folder / "result.json").write_text("earlier")
        words = ["fuzz", "bad/two-ways", "--cases", "20", "--seed", "1", "--json", "result.json"]
        output = self.simtcheck(*words, status=1, preexec_fn=limit)
        self.assertIn("unfinished: cannot write simtcheck-out/", output)
        self.assertIn('"input": {"n": 500}', output)
        self.assertEqual([path.name for path in self.folder.rglob("*") if path.is_file()], ["result.json"])
        self.assertEqual((self.folder / "result.json").read_text(), "earlier")
        self.simtcheck("fuzz", "good/negate", "--cases", "1", "--json", "result.json", status=125, preexec_fn=limit)

    def run_nothing(self, *words: str, status: int, **options: Any) -> str:
        return self.simtcheck("run", "--allow-no-launches", *words, status=status, **options)

    def test_full_disk_leaves_no_part_of_a_run_report(self) -> None:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        output = self.run_nothing("--json", "result.json", "--", "true", "x" * 1000, status=125, preexec_fn=limit)
        self.assertIn("cannot write result.json: File too large", output)
        self.assertEqual([(path.name, path.read_text()) for path in self.folder.iterdir()], [("result.json", "")])

    def test_report_reaches_a_caller_who_holds_the_file_open(self) -> None:
        with (self.folder / "result.json").open("w+") as held:
            print("earlier", file=held, flush=True)
            self.run_nothing("--json", "result.json", "--", "true", status=0)
            held.seek(0)
            self.assertEqual(json.load(held)["exit_status"], 0)

    def test_program_keeps_the_signals_that_were_ignored_and_gets_no_others(self) -> None:
        def nohup() -> None:
            signal.signal(signal.SIGHUP, signal.SIG_IGN)

        output = self.run_nothing("--", "grep", "SigIgn", "/proc/self/status", status=0, preexec_fn=nohup)
        ignored = int(output.split()[1], 16)
        self.assertEqual([ignored >> (number - 1) & 1 for number in (signal.SIGHUP, signal.SIGXFSZ)], [1, 0])


if __name__ == "__main__":
    unittest.main()
