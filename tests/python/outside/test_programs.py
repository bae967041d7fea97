"""Whole programs under `simtcheck run`. One that starts with `# expect: KIND` has a fault at a line marked BUG."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = sorted((Path(__file__).parents[1] / "programs").glob("*.py"))


def run(report, *command, options=(), **keywords):
    done = subprocess.run(
        ["simtcheck", "run", "--json", report, *options, "--", sys.executable, *command],
        check=False,
        text=True,
        capture_output=True,
        **keywords,
    )
    return done, json.loads(report.read_text())


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_verdict(program, tmp_path):
    text, report_file = program.read_text(), tmp_path / "report.json"
    header = dict(re.findall(r"^# (expect|options): (.*)", text, re.MULTILINE))
    if "expect" in header:
        done, report = run(report_file, program, options=["--schedules", "10"])
        marked = {(str(program), number) for number, line in enumerate(text.splitlines(), 1) if "# BUG" in line}
        found = {
            (at["file"], at["line"])
            for finding in report["findings"]
            for at in finding["locations"]
            if finding["kind"] in header["expect"].split(" | ")
        }
        assert done.returncode == 66 and found & marked, done.stderr
    done, report = run(report_file, program, "--fixed", options=header.get("options", "").split())
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["ok"]), done.stderr
    assert ("of PyTorch's own ran on the CPU" in done.stderr) == (report["operators_on_cpu"] > 0)


def test_the_users_own_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("OWNER = 'user'")
    done, _ = run(
        tmp_path / "report.json",
        "-c",
        "import sitecustomize; print(sitecustomize.OWNER)",
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    assert done.stdout == "user\n"


def test_without_the_adapters_a_kernel_is_refused(tmp_path):
    done, _ = run(tmp_path / "report.json", "-I", "-c", "import torch; torch.ones(1, device='cuda')")
    assert done.returncode == 125 and "PTX" in done.stderr
