#!/usr/bin/env python3
"""Measures the simulator beside Oclgrind and PoCL, on one core, and prints the tables of docs/speed.md."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build" / "bin"
KERNELS = ("saxpy", "reduce", "sgemm", "histogram", "stencil")
SCALE = 16  # Oclgrind runs at scale 1, since its time is in proportion to the number of blocks.
GROWTH = {
    "stream-chain": 200,
    "short-streams": 1000,
    "wide-graph": 1000,
    "pool": 100,
    "fences": 102_400,
    "live-values": 2500,
    "ticket-lock": 400,
    "byte-scatter": 400_000,
}
PEERS = ("oclgrind", "pocl-opencl-icd", "ocl-icd-opencl-dev")


@dataclass
class Measured:
    wall: float
    peak_bytes: int
    output: str
    report: dict[str, Any]

    @property
    def kernel_seconds(self) -> float:
        return float(self.output.split()[1])


def measure(*command: str | Path, one_core: bool = True) -> Measured:
    """Runs a command that must succeed. `REPORT` in it stands for a file of JSON, and `OUT` for a scratch folder."""
    pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))] if one_core else []
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as output:
        report = Path(scratch) / "report.json"
        words = [str({"REPORT": report, "OUT": scratch}.get(str(word), word)) for word in command]
        began = time.perf_counter()
        process = subprocess.Popen(
            pinned + words,
            stdout=output,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"POCL_MAX_PTHREAD_COUNT": "1"},
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        if status != 0:
            sys.exit(f"failed: {' '.join(words)}")
        output.seek(0)
        return Measured(wall, usage.ru_maxrss << 10, output.read(), json.loads(report.read_text()) if report.exists() else {})


def simulate(checks: str, program: str, name: str, size: int) -> Measured:
    return measure(BIN / "simtcheck", "run", "--checks", checks, "--json", "REPORT", "--", BIN / program, name, str(size))


def fuzz(*arguments: str, one_core: bool = True) -> Measured:
    command = ("fuzz", "--seed", "1", "--out", "OUT", "--json", "REPORT")
    return measure(BIN / "simtcheck", *command, *arguments, one_core=one_core)


def fastest(runs: int, run: Callable[[], Measured]) -> Measured:
    return min((run() for _ in range(runs)), key=lambda measured: measured.kernel_seconds)


def compare_kernel(name: str) -> tuple[float, float, float]:
    """Prints a kernel's row, and returns its three ratios."""
    opencl = BIN / "speed-opencl"
    off = fastest(5, lambda: simulate("none", "speed-kernels", name, SCALE)).kernel_seconds
    checked = fastest(3, lambda: simulate("all", "speed-kernels", name, SCALE)).kernel_seconds
    pocl = fastest(5, lambda: measure(opencl, name, str(SCALE))).kernel_seconds
    plain = SCALE * measure("oclgrind", "--num-threads", "1", opencl, name).kernel_seconds
    races = SCALE * measure("oclgrind", "--num-threads", "1", "--data-races", opencl, name).kernel_seconds
    ratios = (plain / off, races / checked, off / pocl)
    print(f"| {name} | {1e3 * off:.1f} | {1e3 * checked:.0f} | {ratios[0]:.0f}x | {ratios[1]:.0f}x | {ratios[2]:.1f}x |")
    return ratios


def kernels() -> None:
    print("| Kernel | Checks off, ms | All checks, ms | Oclgrind / off | Oclgrind races / all | Off / PoCL |")
    print("|---|---|---|---|---|---|")
    means = [statistics.geometric_mean(column) for column in zip(*map(compare_kernel, KERNELS))]
    print(f"| geometric mean | | | {means[0]:.0f}x | {means[1]:.0f}x | {means[2]:.1f}x |\n")


def library() -> None:
    loop = fastest(3, lambda: simulate("none", "speed-library", "arithmetic", 1_000_000))
    print(f"arithmetic: {loop.report['instructions'] / loop.kernel_seconds / 1e6:.0f} M warp-instructions/s")
    start = min(simulate("all", "speed-library", "sort", 1000).wall for _ in range(3))
    print(f"a whole program that sorts 1,000 keys with CUB: {1e3 * start:.0f} ms")
    for name, arrays, count in (("reduce", 1, 1 << 24), ("scan", 2, 1 << 24), ("sort", 2, 1 << 20)):
        small = fastest(3, lambda: simulate("all", "speed-library", name, count // 10))  # noqa: B023
        large = fastest(2, lambda: simulate("all", "speed-library", name, count))  # noqa: B023
        print(
            f"CUB's {name} of {count:,}, all checks: {large.kernel_seconds:.2f} s,",
            f"{large.peak_bytes / (4 * arrays * count):.1f}x the data's size; against a tenth as many,",
            f"{large.kernel_seconds / small.kernel_seconds:.1f}x the time and",
            f"{large.peak_bytes / small.peak_bytes:.1f}x the memory",
        )


def products() -> None:
    for name in ("mma", "wgmma"):
        run = simulate("all", "speed-products", name, 1024)
        print(f"a 1024-cubed product by {name}, all checks: {run.kernel_seconds:.1f} s, {run.peak_bytes >> 20} MiB")


def growth() -> None:
    print("| Program | N | At N | At 10 N | Time | Memory |\n|---|---|---|---|---|---|")
    for name, size in GROWTH.items():
        small, large = (fastest(3, partial(simulate, "all", "speed-growth", name, n)) for n in (size, 10 * size))
        cells = [f"{run.wall:.2f} s, {run.peak_bytes >> 20} MiB" for run in (small, large)]
        cells += [f"{large.wall / small.wall:.1f}x", f"{large.peak_bytes / small.peak_bytes:.1f}x"]
        print(f"| {name} | {size:,} | {' | '.join(cells)} |")
    on, off = (fastest(3, partial(simulate, checks, "speed-growth", "fences", 1_024_000)) for checks in ("all", "none"))
    print(f"fences, all checks against none: {on.kernel_seconds / off.kernel_seconds:.0f}x")


def jobs() -> None:
    def seconds(count: int) -> float:
        options = ("--schedules", str(16 * cores), "--jobs", str(count))
        return measure(BIN / "simtcheck", "run", *options, "--", BIN / "speed-kernels", "reduce", "8", one_core=False).wall

    cores = len(os.sched_getaffinity(0))
    print(f"run --schedules with --jobs {cores} against --jobs 1: {seconds(1) / seconds(cores):.2f}x")


def threads() -> None:
    cores = len(os.sched_getaffinity(0))

    def seconds(program: str, name: str, size: int, count: int) -> float:
        command = (BIN / "simtcheck", "run", "--threads", str(count), "--", BIN / program, name, str(size))
        return fastest(3, partial(measure, *command, one_core=False)).kernel_seconds

    def speed_up(program: str, name: str, size: int) -> float:
        one, many = (seconds(program, name, size, count) for count in (1, cores))
        print(f"| {name} | {1e3 * one:.0f} ms | {1e3 * many:.1f} ms | {one / many:.1f}x |")
        return one / many

    print(f"| Kernel | One thread | {cores} threads | Speed-up |\n|---|---|---|---|")
    for scale in (SCALE, 8 * SCALE):
        mean = statistics.geometric_mean(speed_up("speed-kernels", name, scale) for name in KERNELS)
        print(f"| geometric mean at scale {scale} | | | {mean:.2f}x |")
    speed_up("speed-products", "mma", 1024)


def racecheck() -> None:
    """Needs a GPU."""
    ratios = []
    for name in KERNELS:
        ours = fastest(3, partial(simulate, "all", "speed-kernels", name, SCALE)).kernel_seconds
        sanitizer = ("compute-sanitizer", "--tool", "racecheck", "--log-file", "/dev/null")
        theirs = fastest(3, partial(measure, *sanitizer, BIN / "speed-kernels", name, str(SCALE), one_core=False))
        ratios.append(ours / theirs.kernel_seconds)
        print(f"| {name} | {1e3 * ours:.0f} ms | {1e3 * theirs.kernel_seconds:.0f} ms | {ratios[-1]:.2f}x |")
    print(f"all checks on one core take {statistics.geometric_mean(ratios):.2f}x racecheck's time on the GPU")


def properties() -> None:
    names = measure(BIN / "simtcheck", "list").output.split()
    runs = [fuzz("--cases", "500", "--jobs", "1", name) for name in names]
    rates = [run.report["properties"][0]["cases"] / run.wall for run in runs]
    quartiles = ", ".join(f"{rate:.0f}" for rate in statistics.quantiles(rates))
    print(f"cases a second, start-up included, quartiles over {len(rates)} properties: {quartiles}")
    one, two = (fuzz("--cases", "1000", "--jobs", jobs, "layout/*", one_core=jobs == "1").wall for jobs in "12")
    print(f"--jobs 2 on two cores against --jobs 1 on one: {one / two:.2f}x")
    print(f"432 processors and 8,192 tasks, all checks: {fuzz('--cases', '1', 'scheduler/full-size').wall:.2f} s")


def schedules_to_find(source: Path, seed: int) -> int:
    program = ROOT / "build" / "tests" / "bin" / "corpus_faulty"
    with tempfile.NamedTemporaryFile("r") as report:
        own = re.findall(r"^// options: (--strict|--leak-check)$", source.read_text(), re.MULTILINE)
        options = (f"--seed={seed}", "--schedules=1000", f"--json={report.name}", *own)
        command: list[str | Path] = [BIN / "simtcheck", "run", *options, "--", program, source.stem]
        subprocess.run(command, capture_output=True, check=False)
        return int(json.loads(Path(report.name).read_text())["schedules"])


def schedules() -> None:
    print("| Fault | Median | Most |\n|---|---|---|")
    at_once = 0
    for source in sorted((ROOT / "tests" / "corpus").glob("*.cu")):
        counts = [schedules_to_find(source, 1 + 1009 * start) for start in range(100)]
        if max(counts) == 1:
            at_once += 1
        else:
            print(f"| {source.stem} | {statistics.median(counts):g} | {max(counts)} |")
    print(f"| the other {at_once} | 1 | 1 |")


def main() -> None:
    every_part = (kernels, library, products, growth, jobs, threads, properties, schedules, racecheck)
    parts = {part.__name__: part for part in every_part}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part; racecheck needs a GPU, and runs only if named")
    parser.add_argument("--no-build", action="store_true", help="use what is in build/")
    options = parser.parse_args()
    if not options.no_build:
        subprocess.run([ROOT / "dev", "setup", *PEERS], check=True)
        subprocess.run([ROOT / "dev", "build", "simtcheck"], check=True)
        subprocess.run(["cmake", "-DSIMTCHECK_BUILD_BENCH=ON", ROOT / "build"], check=True, stdout=sys.stderr)
        targets = ["simtcheck-properties", "corpus_faulty"]
        targets += [f"speed-{name}" for name in ("kernels", "library", "opencl", "products", "growth")]
        subprocess.run([ROOT / "dev", "build", *targets], check=True)
    if options.only in (None, "kernels") and shutil.which("oclgrind") is None:
        sys.exit(f"install these first: {' '.join(PEERS)}")
    for name, part in parts.items():
        if options.only == name or (options.only is None and part is not racecheck):
            part()


if __name__ == "__main__":
    main()
