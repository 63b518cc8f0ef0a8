"""How the commands' time and memory grow with reports and with nodes.

usage: desk.py BUILD DEPS [REPORTS]
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def measure(*command: str | Path) -> Cost:
    """The least of three runs. GNU time, since our own child inherits our peak."""
    costs = []
    for _ in range(3):
        start = time.perf_counter()
        result = subprocess.run(
            ["time", "--format=%M", *command],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=True,
        )
        peak = int(result.stderr.split()[-1]) / 1024
        costs.append(Cost(time.perf_counter() - start, peak))
    return min(costs)


def show(title: str, small: Cost, large: Cost) -> None:
    print(
        f"  {title:34}{small.seconds:7.2f}{large.seconds:7.2f}"
        f"{large.seconds / small.seconds:7.1f}"
        f"{small.mebibytes:9.0f}{large.mebibytes:7.0f}"
        f"{large.mebibytes / small.mebibytes:7.1f}"
    )


def main(build: Path, deps: Path, reports: int, work: Path) -> None:
    opscope = build / "bin/opscope"

    def record(model: Path, delegate: str, runs: int) -> Path:
        path = work / f"{model.stem}-{delegate}.opscope"
        options = [f"--delegate={delegate}", f"--runs={runs}", "-o", str(path)]
        subprocess.run(
            [str(opscope), "profile", str(model), *options],
            capture_output=True,
            check=True,
        )
        return path

    def merge(report: Path, count: int, *how: str) -> Cost:
        folder = work / "fleet"
        folder.mkdir()
        copier = build / "bin/distinct_reports"
        subprocess.run([copier, report, folder, str(count), *how], check=True)
        cost = measure(opscope, "report", folder)
        shutil.rmtree(folder)
        return cost

    print(f"\n{'At the desk':36}{'seconds':>14}{'ratio':>7}{'MiB':>16}{'ratio':>7}")
    for delegate in ["none", "xnnpack"]:
        report = record(
            deps / "models/face_detection_short_range.tflite", delegate, 100
        )
        costs = [merge(report, count) for count in [reports // 10, reports]]
        show(f"{reports // 10} and {reports} reports, {delegate}", *costs)

    for delegate in ["none", "xnnpack"]:
        chains = [
            record(build / f"models/chain_{nodes}.tflite", delegate, 20)
            for nodes in [1000, 10000]
        ]
        costs = [merge(chains[0], count, "shapes") for count in [10, 100]]
        show(f"10 and 100 shapes, {delegate}", *costs)
        print(f"  1,000 and 10,000 nodes, {delegate}")
        for form in ["text", "json", "html"]:
            costs = [measure(opscope, "report", c, f"--format={form}") for c in chains]
            show(f"  report as {form}", *costs)
        show("  memory", *[measure(opscope, "memory", c) for c in chains])
        show("  diff", *[measure(opscope, "diff", c, c) for c in chains])
        show(
            "  trace", *[measure(opscope, "trace", c, "-o", work / "t") for c in chains]
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        count = int(sys.argv[3]) if len(sys.argv) > 3 else 10_000
        main(Path(sys.argv[1]), Path(sys.argv[2]), count, Path(temporary))
