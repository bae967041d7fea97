#!/usr/bin/env python3
"""Checks that each link in the manual leads to a file, and to a heading in it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def prose(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


broken = []
for pattern in ("README.md", "docs/**/*.md", "*/*/README.md"):
    for page in ROOT.glob(pattern):
        if page.relative_to(ROOT).parts[0].startswith(("build", ".")):
            continue
        for name, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page}: {name}#{anchor}")
sys.exit("\n".join(broken) or None)
