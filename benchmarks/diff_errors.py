"""Measures how often `opscope diff` is wrong, on runs in separate processes.

usage: diff_errors.py BUILD_DIR [COMPARISONS]      exits 1 if a target is missed
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

REAL_MODELS = Path(__file__).resolve().parents[1] / ".deps/models"


class Bench:
    def __init__(self, build: Path, folder: Path, comparisons: int) -> None:
        self.command = build / "bin/opscope"
        self.folder = folder
        self.comparisons = comparisons
        self.recorded = 0

    def record(self, model: Path, *options: str) -> Path:
        self.recorded += 1
        path = self.folder / f"{self.recorded}.opscope"
        arguments = [self.command, "profile", model, "-o", path, *options]
        subprocess.run(list(map(str, arguments)), check=True, capture_output=True)
        return path

    def record_all(self, model: Path, *options: str) -> list[Path]:
        return [self.record(model, *options) for _ in range(self.comparisons)]

    def compare(self, baselines: list[Path], candidates: list[Path]) -> list[Any]:
        results = []
        for pair in zip(baselines, candidates, strict=True):
            done = subprocess.run(
                [self.command, "diff", *pair, "--format", "json"], capture_output=True
            )
            (result,) = json.loads(done.stdout)["models"]
            results.append({**result, "alarm": done.returncode == 1})
        return results


def show(title: str, hits: list[bool], low: float = 0, high: float = 1) -> bool:
    print(f"{title:58} {sum(hits):3} of {len(hits)}", flush=True)
    return low <= sum(hits) / len(hits) <= high


def measure(bench: Bench, made_models: Path) -> bool:
    """All baselines come before all candidates, so the machine's speed drifts."""
    face = REAL_MODELS / "face_detection_short_range.tflite"
    layers = made_models / "layers.tflite"
    on_cpu = ("--delegate", "none", "--runs", "20")
    cases = {
        "layers": (layers, ()),
        "face": (face, ()),
        "face on the CPU": (face, on_cpu),
        "hand lite": (REAL_MODELS / "hand_landmark_lite.tflite", ()),
        "transformer": (made_models / "transformer.tflite", ()),
    }
    baselines = {
        name: bench.record_all(model, *options)
        for name, (model, options) in cases.items()
    }
    met = []
    for name, (model, options) in cases.items():
        results = bench.compare(baselines[name], bench.record_all(model, *options))
        ratios = [result["latency"]["typical_ratio"] for result in results]
        title = f"False alarms, {name} (ratios {min(ratios):.2f} to {max(ratios):.2f})"
        met.append(show(title, [result["alarm"] for result in results], high=0.05))

    heavier = bench.record_all(made_models / "layers_heavier.tflite")
    results = bench.compare(baselines["layers"], heavier)
    named = [result["operators"][0]["name"] == "heavy" for result in results]
    met.append(show("A layer 50% heavier is named first", named, low=0.95))
    show("  and exits 1", [result["alarm"] for result in results])

    heavier = bench.record_all(made_models / "transformer_heavier.tflite")
    results = bench.compare(baselines["transformer"], heavier)
    for signature, low, high in ("prefill", 0.95, 1), ("decode", 0, 0.05):
        verdicts = [
            workload["verdict"] == "regression"
            for result in results
            for workload in result["workloads"]
            if workload["signature"] == signature
        ]
        title = f"With a block more in prefill, {signature} regresses"
        met.append(show(title, verdicts, low, high))

    results = bench.compare(baselines["face"], baselines["face on the CPU"])
    met.append(
        show(
            "Losing the delegate exits 1",
            [result["alarm"] for result in results],
            low=1,
        )
    )
    return all(met)


def main() -> int:
    build = Path(sys.argv[1])
    comparisons = int(sys.argv[2]) if len(sys.argv) > 2 else 40
    with tempfile.TemporaryDirectory() as folder:
        return (
            0
            if measure(Bench(build, Path(folder), comparisons), build / "models")
            else 1
        )


if __name__ == "__main__":
    sys.exit(main())
