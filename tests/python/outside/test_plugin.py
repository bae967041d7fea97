"""`pytest --simtcheck`, as a user starts it."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

EXAMPLE = Path(__file__).parents[3] / "examples/python"
SUITE = '''
import unittest
import cupy, numpy, pytest, simtcheck
from hypothesis import given, settings
from simtcheck.strategies import schedules, sizes

SOURCE = """
extern "C" __global__ void poke(int* cells, int at) { cells[at] = threadIdx.x; }
extern "C" __global__ void who_is_last(int* cells) { atomicExch(cells, blockIdx.x); }
"""
def poke(cells, at, threads=1):
    cupy.RawKernel(SOURCE, "poke")((1,), (threads,), (cells, numpy.int32(at)))

def last_block():
    cells = cupy.zeros(1, cupy.int32)
    cupy.RawKernel(SOURCE, "who_is_last")((4,), (1,), (cells,))
    return cells.get()[0]

def log(word):
    with open("log", "a") as file:
        print(word, file=file)

@pytest.fixture(scope="module")
def shared():
    log("module")
    return cupy.full(4, 7, cupy.int32)

@pytest.fixture
def cells():
    return cupy.zeros(4, cupy.int32)

def test_overrun(shared): poke(shared, 4)
def test_same_overrun(shared): poke(shared, 4)
def test_race(cells): poke(cells, 0, 64)

@pytest.mark.simtcheck(schedules=3)
def test_healthy(shared, cells):
    log("healthy")
    assert shared.get().tolist() == [7] * 4 and not cells.get().any()
    cells += 1

def test_no_kernel(): log("idle")

@pytest.mark.xfail(raises=simtcheck.Finding, strict=True)
def test_known(cells): poke(cells, 4)

def test_skip_after_fault(cells):
    poke(cells, 4)
    pytest.skip()

def test_rare_order(): assert last_block() == 3

class TestOldStyle(unittest.TestCase):
    def test_overrun(self):
        cells = cupy.zeros(4, cupy.int32)
        poke(cells, 4)
        cells.get()

@settings(database=None)
@given(at=sizes(100))
def test_plain_property(at): poke(cupy.zeros(20, cupy.int32), at)

@settings(database=None)
@given(schedule=schedules())
def test_drawn_schedule(schedule):
    with schedule:
        assert last_block() == 3
'''


def shell(command, folder):
    return subprocess.run(
        command, shell=True, check=False, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def failures(folder):
    cases = ElementTree.parse(folder / "results.xml").iter("testcase")
    return {
        f"{case.get('classname').partition('.')[2]}{case.get('name')}": failure.text
        for case in cases
        for failure in case
        if failure.tag in ("failure", "error")
    }


def replay_of(text):
    return re.search("replay: (pytest.*)", text)[1]


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)
    return tmp_path


@pytest.mark.parametrize("more", ["", "-n 2 --dist loadfile"])
def test_a_finding_fails_its_own_test_and_no_other(suite, more):
    done = shell(f"pytest --simtcheck --junitxml results.xml {more}", suite)
    failed = failures(suite)
    assert done.returncode == 1 and "1 of the tests that passed launched no kernel" in done.stdout, done.stdout
    assert {
        name: text.partition(":")[0] for name, text in failed.items() if "order" not in name and "drawn" not in name
    } == {
        "test_overrun": "out-of-bounds",
        "test_same_overrun": "out-of-bounds",
        "test_race": "race",
        "test_skip_after_fault": "out-of-bounds",
        "TestOldStyletest_overrun": "out-of-bounds",
        "test_plain_property": "out-of-bounds",
    }
    assert "at=20" in failed["test_plain_property"] and "schedule=Schedule(" in failed["test_drawn_schedule"]
    assert (suite / "log").read_text().split() == ["module", "healthy", "healthy", "healthy", "idle"]
    for name in ("test_rare_order", "test_drawn_schedule") if not more else ():
        again = shell(replay_of(failed[name]), suite)
        assert again.returncode == 1 and "1 failed" in again.stdout and "== 3" in again.stdout, again.stdout


def test_plain_run_keeps_its_verdict_and_the_next_test_is_healthy(suite):
    done = shell("simtcheck run -- pytest test_suite.py::test_overrun test_suite.py::test_healthy", suite)
    assert done.returncode == 66 and "1 failed, 1 passed" in done.stdout, done.stdout


def test_a_fault_outside_any_test_fails_the_run(suite):
    (suite / "test_early.py").write_text("from test_suite import *\npoke(cupy.zeros(1, cupy.int32), 0, 64)")
    assert shell("pytest --simtcheck test_early.py::test_healthy", suite).returncode == 66


def test_a_session_with_no_kernel_is_no_pass(suite):
    assert shell("pytest --simtcheck -k no_kernel", suite).returncode == 125
    assert shell("pytest --simtcheck -k no_kernel --simtcheck-options=--allow-no-launches", suite).returncode == 0


def test_without_the_flag_nothing_changes(tmp_path):
    (tmp_path / "test_plain.py").write_text(
        "import os, simtcheck\n"
        "def test_plain():\n"
        "    with simtcheck.Schedule(3):\n"
        "        assert not simtcheck.is_simulated() and 'LD_PRELOAD' not in os.environ\n"
    )
    assert shell("pytest", tmp_path).returncode == 0
    assert "whole number from 1" in shell("pytest --simtcheck-schedules 0", tmp_path).stdout


def test_the_example_finds_shrinks_and_replays_its_bug(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    done = shell("pytest --simtcheck", tmp_path)
    assert "1 failed, 1 passed" in done.stdout and "matrix=tensor([[0.]]" in done.stdout, done.stdout
    replay = replay_of(done.stdout)
    assert "tl.store(sums + row, total, row <= rows)" in shell(replay, tmp_path).stdout
