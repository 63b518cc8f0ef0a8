"""Counts how often the heaviest layer is first, on a core shared with a busy process.

usage: busy_ranking.py BUILD_DIR      exits 1 under 19 of 20 profiles of 30 runs
"""

import json
import os
import subprocess
import sys
from pathlib import Path

PROFILES = 20
TARGET = 19


def first_layer(build: Path) -> str:
    command = [f"{build}/bin/opscope", "profile", f"{build}/models/layers.tflite"]
    output = subprocess.check_output([*command, "--runs=30", "--format=json"])
    (workload,) = json.loads(output)["models"][0]["workloads"]
    return str(workload["operators"][0]["name"])


def main() -> int:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            firsts = [first_layer(Path(sys.argv[1])) for _ in range(PROFILES)]
        finally:
            rival.kill()
    hits = firsts.count("heavy")
    print(f"The heaviest layer is first in {hits} of {PROFILES} (target {TARGET})")
    return 0 if hits >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
