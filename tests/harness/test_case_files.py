"""Case files that are old, edited, damaged or too new."""

import json
import unittest
from typing import Any

from support import HERE, HarnessTest

# Written by the first release. Never edit it: every later release must replay it.
FORMAT_1 = HERE / "format-1.json"

RECIPE = {"recipe": 1, "pattern": "uniform", "seed": 5, "min": -9, "max": 9}
INPUT = {"block": 32, "n": 33, "values": RECIPE}


class CaseFiles(HarnessTest):
    def replay_text(self, text: str, status: int) -> str:
        (self.folder / "case.json").write_text(text)
        return self.simtcheck("replay", "case.json", "--schedules", "30", status=status)

    def replay(self, status: int, **fields: Any) -> str:
        return self.replay_text(json.dumps({"format": 1, "property": "bad/last-tile", "input": INPUT} | fields), status)

    def test_format_1_replays_for_good(self) -> None:
        self.assertIn("check: got 1, expected 2", self.simtcheck("replay", FORMAT_1, status=1))

    def test_windows_text_and_comments_change_nothing(self) -> None:
        edited = "\ufeff// Mine.\r\n" + FORMAT_1.read_text().replace("\n", "\r\n")
        self.assertEqual(self.replay_text(edited, 1), self.replay_text(FORMAT_1.read_text(), 1))

    def test_passing_case_explores(self) -> None:
        self.assertIn("under 30 schedules", self.replay(0, property="good/negate"))

    def test_schedule_that_no_longer_fits_is_named_and_others_are_tried(self) -> None:
        case = json.loads(FORMAT_1.read_text())
        case["schedule"]["forced"][0]["step"] = 999
        self.assertRegex(self.replay(1, **case), "(?s)no longer fits.*stored schedule passes")
        self.assertIn("schedule.version is 99", self.replay(1, **case | {"schedule": {"version": 99, "novel": 1}}))
        self.assertIn("found on a GPU", self.replay(1, **case | {"schedule": None, "backend": "gpu"}))

    def test_case_outlives_changes_to_the_generators(self) -> None:
        self.assertIn("input.n: 6001 is outside", self.replay(1, input=INPUT | {"n": 6001}))
        self.assertIn("input.block: not in the case", self.replay(1, input={"n": 33, "values": RECIPE}))
        self.assertIn("input.values: has 2 elements", self.replay(1, input=INPUT | {"values": [4, 5]}))
        self.assertIn(
            "input.old: the property did not draw", self.replay(0, property="good/negate", input=INPUT | {"old": 1})
        )

    def test_each_error_names_its_field(self) -> None:
        damaged: list[tuple[dict[str, Any], str]] = [
            ({"format": 2}, "format: 2 is from a newer"),
            ({"format": None}, "format: missing"),
            ({"property": "gone"}, "property: "),
            ({"shedule": {}}, "shedule: unknown field"),
            ({"schedule": {"seed": -1}}, "schedule.seed: expected"),
            ({"schedule": {"policy": "serial", "forced": [{"type": "jump"}]}}, "schedule.forced[0].type: expected"),
            ({"options": {"strict": 1}}, "options.strict: expected"),
            ({"input": []}, "input: expected an object"),
            ({"input": INPUT | {"n": -1}}, "input.n: expected a whole number"),
            ({"input": INPUT | {"n": "33"}}, "input.n: expected a whole number"),
            ({"input": INPUT | {"block": 2**40}}, "input.block: expected a whole number"),
            ({"input": INPUT | {"values": [1, 2.5]}}, "input.values[1]: expected"),
            ({"input": INPUT | {"values": RECIPE | {"recipe": 2}}}, "input.values.recipe: "),
            ({"input": INPUT | {"values": RECIPE | {"pattern": "plaid"}}}, "input.values.pattern: expected one of"),
            ({"input": {"block": 32, "N": 33, "values": RECIPE}}, "input.n: the property draws this field"),
            (
                {"property": "bad/list", "input": {"steps": [{"op": "add"}, {"op": "mul"}]}},
                "input.steps[1].op: expected",
            ),
            ({"property": "bad/drops-all", "input": {}}, "nothing was tested"),
        ]
        for fields, message in damaged:
            with self.subTest(message):
                self.assertIn(message, self.replay(125, **fields))

    def test_unreadable_files(self) -> None:
        self.assertIn("not valid JSON", self.replay_text(FORMAT_1.read_text()[:100], 125))
        self.assertIn("not valid JSON", self.replay_text("", 125))
        self.assertIn("nested more than", self.replay_text("[" * 100_000, 125))
        self.assertIn("nested more than", self.replay_text('{"a":' * 65 + "1" + "}" * 65, 125))
        self.assertIn("a: unknown field", self.replay_text('{"format": 1, "a":' * 64 + "1" + "}" * 64, 125))
        self.assertIn("No such file", self.simtcheck("replay", "missing.json", status=125))
        self.assertIn("Is a directory", self.simtcheck("replay", ".", status=125))

    def test_damaged_saved_case_is_named_and_kept(self) -> None:
        self.out.mkdir()
        (self.out / "broken.json").write_text("{")
        self.fuzz("good/negate", status=0, cases=1)
        self.assertIn("skipping simtcheck-out/broken.json", self.output)
        self.assertEqual((self.out / "broken.json").read_text(), "{")


if __name__ == "__main__":
    unittest.main()
