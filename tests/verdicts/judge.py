#!/usr/bin/env python3
"""Checks the verdict on one faulty program and on its fixed twin.

The source names the kinds of finding that count, as `// expect: KIND | KIND` on its first line or as
`// case NAME: KIND | KIND` above each of several cases, and marks with `// BUG` the lines that a finding may name.
A line `// options: ...` below either gives options of `simtcheck run`.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FINDING_STATUS = 66
FAULTY_SCHEDULES = 100
FIXED_SCHEDULES = 10
MAX_STEPS = 50_000_000


@dataclass
class Run:
    status: int
    output: str
    report: dict[str, Any]


def run(simtcheck: str, program: list[str], seed: int, schedules: int, own: list[str], simd: str = "") -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        options = [f"--seed={seed}", f"--max-steps={MAX_STEPS}", f"--json={report}", *own]
        options += [] if "--schedules" in own else [f"--schedules={schedules}"]
        command = [simtcheck, "run", *options, "--", *program]
        environment = os.environ | {"SIMTCHECK_SIMD": simd}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        return Run(done.returncode, done.stdout + done.stderr, json.loads(report.read_text()))


def expectation(source: Path, name: str) -> tuple[set[str], set[int], list[str]]:
    """The kinds that count, the marked lines and the options."""
    options: list[str] = []
    kinds: set[str] = set()
    marked: set[int] = set()
    inside = False
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if line.startswith(("// expect:", "// case ")):
            inside = line.startswith(("// expect:", f"// case {name}:"))
            if inside:
                kinds = {kind.strip() for kind in line.partition(":")[2].split("|")}
        elif inside and "// BUG" in line:
            marked.add(number)
        elif inside and line.startswith("// options:"):
            options = line.split()[2:]
    return kinds, marked, options


def is_found(result: Run, source: Path, name: str) -> bool:
    kinds, marked, _ = expectation(source, name)
    if "wrong-result" in kinds and result.report["exit_status"] == 1 and "wrong" in result.output:
        return True
    return result.status == FINDING_STATUS and any(
        finding["kind"] in kinds and Path(at["file"]).name == source.name and at["line"] in marked
        for finding in result.report["findings"]
        for at in finding["locations"]
    )


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("simtcheck", "source", "name", "faulty", "fixed"):
        parser.add_argument(argument)
    options = parser.parse_args()

    own = expectation(Path(options.source), options.name)[2]
    faulty = [options.faulty, options.name]
    found = run(options.simtcheck, faulty, 1, FAULTY_SCHEDULES, own)
    if not is_found(found, Path(options.source), options.name):
        return f"the fault was not found:\n{found.output}"
    # A seed means the same anywhere.
    again = run(options.simtcheck, faulty, found.report["seed"], 1, own, simd="portable")
    if (again.status, again.report["findings"]) != (found.status, found.report["findings"]):
        return f"seed {found.report['seed']} does not repeat the report:\n{again.output}"
    fixed = run(options.simtcheck, [options.fixed, options.name], 1, FIXED_SCHEDULES, own)
    if fixed.status != 0 or "ok" not in fixed.output.splitlines():
        return f"the fixed twin is not clean:\n{fixed.output}"
    return None


if __name__ == "__main__":
    sys.exit(main())
