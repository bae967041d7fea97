"""Each kernel's speed against its peer's, as a Markdown table."""

from results import Point, copy_limit, select


def speedups(ours: list[Point], peer: list[Point]) -> list[float]:
    """The peer's time over ours, point by point."""
    return [theirs.microseconds / mine.microseconds for mine, theirs in zip(ours, peer, strict=True)]


def within(points: list[Point], least: int, most: int) -> list[Point]:
    return [point for point in points if least <= point.x <= most]


def row(subject: str, peer: str, ratios: list[float], measure: str = "speed") -> str:
    ends = dict.fromkeys(f"{ratio:.2f}x" for ratio in (min(ratios), max(ratios)))
    return f"| {subject} | {peer} | {' to '.join(ends)} its {measure} |"


def table(points: list[Point]) -> str:
    def against_cub(experiment: str, algorithm: str, operator: str, least: int, most: int) -> list[float]:
        chosen = within(select(points, experiment=experiment, operator=operator), least, most)
        return speedups(select(chosen, algorithm=algorithm), select(chosen, algorithm="CUB"))

    def scheduler(cycles: int) -> str:
        tasks = select(points, experiment="scheduler", x=cycles, settings="")
        ticket = select(tasks, algorithm="ticket queue")[0]
        slowdowns = [point.microseconds / ticket.microseconds for point in tasks if point != ticket]
        return row(f"Scheduler in its three modes, tasks of {cycles:,} cycles", "A ticket queue", slowdowns, "time")

    scans = within(select(points, experiment="scan", algorithm="look-back"), 2**24, 2**28)
    of_copy = [scan.bandwidth / copy_limit(select(points, experiment="copy", x=scan.x)) for scan in scans]
    tiled = select(points, experiment="tiled")
    of_flat = speedups(select(tiled, algorithm="tiled"), select(tiled, algorithm="flat"))
    back_to_back = against_cub("reduce", "Reducer", "sum", 2**10, 2**28)
    apart = against_cub("reduce-separated", "Reducer", "sum", 2**10, 2**24)
    row_maxima = against_cub("row-max", "row_max", "max", 32, 8192)
    reduce, scan = "`cub::DeviceReduce`", "`cub::DeviceScan`"
    return "\n".join(
        [
            f"| On {points[0].device} | Against | Measured |",
            "|---|---|---|",
            row("f32 sum, 2^10 to 2^28, calls back to back", reduce, back_to_back),
            row("f32 sum, 2^10 to 2^24, another kernel between calls", reduce, apart),
            row("Scan, 2^10 to 2^18", scan, against_cub("scan", "look-back", "sum", 2**10, 2**18)),
            row("Scan, 2^19 to 2^28", scan, against_cub("scan", "look-back", "sum", 2**19, 2**28)),
            row("Scan, 2^24 to 2^28", "A copy", of_copy),
            row("Row max, 32 to 8,192 columns", "`cub::DeviceSegmentedReduce`", row_maxima),
            row("Tiled reduce, odd extents too", "The flat sum", of_flat),
            *map(scheduler, (20_000, 2_000, 0)),
        ]
    )
