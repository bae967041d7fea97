#!/usr/bin/env python3
"""Builds and runs the GPU benchmarks, draws their plots, and compares each kernel with its peer."""

import argparse
import subprocess
import sys
from pathlib import Path

import comparisons
import plots
import results

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def measure(build: Path) -> str:
    subprocess.run(["cmake", "-S", ROOT, "-B", build, "-DSIMTCHECK_BUILD_BENCH=ON"], check=True, stdout=sys.stderr)
    subprocess.run(["cmake", "--build", build, "--target", "bench_gpu"], check=True, stdout=sys.stderr)
    lines: list[str] = []
    for source in sorted(HERE.glob("*.cu")):
        print(f"timing {source.stem}", file=sys.stderr)
        printed = subprocess.check_output([build / "bin" / f"bench_gpu_{source.stem}"], text=True)
        lines += printed.splitlines(keepends=True)[1 if lines else 0 :]
    return "".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/library/plots", help="for results.csv and the plots")
    parser.add_argument("--redraw", action="store_true", help="use the results.csv that is there; needs no GPU")
    options = parser.parse_args()
    csv = options.out / "results.csv"
    try:
        if not options.redraw:
            measured = measure(options.build)
            options.out.mkdir(parents=True, exist_ok=True)
            csv.write_text(measured)
        points = results.load(csv)
        plots.draw(points, options.out)
        print(comparisons.table(points))
    except (OSError, LookupError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench/gpu/run.py: {error}")


if __name__ == "__main__":
    main()
