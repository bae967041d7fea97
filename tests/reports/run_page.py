#!/usr/bin/env python3
"""Follows a Markdown page as a reader would, in an empty folder, and compares all output with the page's.

    ```cpp NAME    is saved as a file; so is any other language with a name.
    ```diff NAME   is a CUDA program and its fix. Both are built. Each later command that runs the program must fail, and
                   must pass with the fix, under more schedules.
    ```console     holds commands, each after `$ ` and followed by what it prints.

Times are not compared. With UPDATE_PAGES in the environment, today's output is put in the page.
"""

from __future__ import annotations

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n", re.MULTILINE)
SECONDS = re.compile(r"\b\d+(\.\d+)? s\b")
COMPILE = "nvcc -w -std=c++17 -arch=compute_90 -lineinfo -g"


class Reader:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.fixed = folder / "fixed"
        self.fixed.mkdir()
        self.program = ""
        self.status = 0
        self.problems: list[str] = []

    def shell(self, command: str, folder: Path) -> tuple[int, str]:
        done = subprocess.run(
            ["bash", "-c", f"(exit {self.status}); {command}"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        return done.returncode, done.stdout.replace(f"{ROOT}/", "").replace(f"{folder}/", "")

    def must_pass(self, command: str, folder: Path) -> None:
        status, output = self.shell(command, folder)
        if status != 0:
            self.problems.append(f"in {folder.name}/, {command} exits with {status}:\n{output}")

    def build_both(self, name: str, diff: str) -> None:
        self.program = Path(name).stem
        for folder, other_side in ((self.folder, "+"), (self.fixed, "-")):
            lines = [line[1:] for line in diff.splitlines() if not line.startswith(other_side)]
            (folder / name).write_text("\n".join(lines) + "\n")
            self.must_pass(f"{COMPILE} {name} -o {self.program}", folder)

    def run(self, command: str) -> str:
        self.status, output = self.shell(command, self.folder)
        if self.program and command.endswith(f" -- ./{self.program}"):
            if self.status == 0:
                self.problems.append(f"{command} passes without the fix")
            more = re.sub(r" --schedules \d+", "", command).replace("simtcheck run", "simtcheck run --schedules 25")
            self.must_pass(more, self.fixed)
        return "".join(line.rstrip() + "\n" for line in output.strip("\n").splitlines())

    def follow(self, block: re.Match[str]) -> str:
        """Returns the block as it should be."""
        language, name, text = block.groups()
        if language == "console":
            transcript = "".join(f"$ {command}\n{self.run(command)}" for command in COMMAND.findall(text))
            if SECONDS.sub("", transcript) != SECONDS.sub("", text):
                return f"```console\n{transcript}```"
        elif language == "diff" and name:
            self.build_both(name, text)
        elif name:
            (self.folder / name).write_text(text)
        return block[0]


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("page", type=Path)
    options = parser.parse_args()
    written = options.page.read_text()
    if not COMMAND.search(written):
        return f"{options.page} has no command"
    with tempfile.TemporaryDirectory() as scratch:
        reader = Reader(Path(scratch).resolve())
        found = BLOCK.sub(reader.follow, written)
    if "UPDATE_PAGES" in os.environ:
        options.page.write_text(found)
    elif found != written:
        reader.problems += difflib.unified_diff(written.splitlines(), found.splitlines(), "page", "now", lineterm="")
    return "\n".join(reader.problems) or None


if __name__ == "__main__":
    sys.exit(main())
