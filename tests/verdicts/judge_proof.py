#!/usr/bin/env python3
"""Checks the verdict of `simtcheck prove` on one program of tests/proofs.

`// expect:` marks a faulty program, whose twin must be proved. `// executions: LEAST MOST` bounds the size of a proof,
and `// verdict: undecided` marks a search that cannot end.
"""

from __future__ import annotations

import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

STATUSES = {"proved": 0, "failed": 1, "undecided": 124}


def prove(command: list[str], verdict: str, folder: str) -> dict[str, Any]:
    simtcheck, *program = command
    seconds = "1" if verdict == "undecided" else "600"
    line = [simtcheck, "prove", "--jobs=1", "--time", seconds, "--json=report.json", "--", *program]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    report: dict[str, Any] = json.loads(Path(folder, "report.json").read_text())
    if (report["verdict"], done.returncode) != (verdict, STATUSES[verdict]):
        sys.exit(f"expected the verdict {verdict}, but the status is {done.returncode}:\n{done.stderr}")
    return report


def main() -> str | None:
    simtcheck, source, faulty, fixed = sys.argv[1:]
    text, name = Path(source).read_text(), Path(source).stem
    with tempfile.TemporaryDirectory() as folder:
        if "// expect:" in text:
            replay = shlex.split(prove([simtcheck, faulty, name], "failed", folder)["replay"])[1:]
            again = subprocess.run([simtcheck, *replay], cwd=folder, capture_output=True, text=True, check=False)
            if "wrong" not in again.stdout:
                return f"the replay does not fail:\n{again.stderr}"
        verdict = "undecided" if "// verdict: undecided" in text else "proved"
        executions = prove([simtcheck, fixed, name], verdict, folder)["executions"]
    bounds = re.search(r"// executions: (\d+) (\d+)", text)
    return f"{executions} executions" if bounds and not int(bounds[1]) <= executions <= int(bounds[2]) else None


if __name__ == "__main__":
    sys.exit(main())
