#!/usr/bin/env python3
"""Holds a SARIF file to what GitHub's code scanning needs, and prints its results.

If SARIF_SCHEMA names a copy of OASIS's sarif-schema-2.1.0.json, check-jsonschema holds the file to that too.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

path = Path(sys.argv[1])
if "SARIF_SCHEMA" in os.environ:
    subprocess.run(["check-jsonschema", "--quiet", "--schemafile", os.environ["SARIF_SCHEMA"], path], check=True)
log = json.loads(path.read_text())
assert log["version"] == "2.1.0" and log["$schema"].endswith("sarif-2.1.0.json")
(run,) = log["runs"]
for result in run["results"]:
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert rule["id"] == result["ruleId"] and result["partialFingerprints"]
    assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
    related = result.get("relatedLocations", [])
    assert [int(link) for link in re.findall(r"\]\((\d+)\)", result["message"]["text"])] == [at["id"] for at in related]
    places = [at["physicalLocation"] for at in result["locations"] + related]
    print(*(f"{at['artifactLocation']['uri']}:{at['region']['startLine']}" for at in places), result["message"]["text"])
