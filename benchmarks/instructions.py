"""The instructions that opscope adds to real models, counted by Callgrind.

usage: instructions.py BUILD
"""

import re
import subprocess
import sys
from pathlib import Path

MODELS = ["face_detection_short_range", "hand_landmark_lite"]
COUNTED_INFERENCES = 2  # In overhead/main.cc.


def count(build: Path, *case: str) -> float:
    result = subprocess.run(
        [
            "valgrind",
            "--tool=callgrind",
            "--toggle-collect=*CountedInferences*",
            "--callgrind-out-file=/dev/null",
            str(build / "bin/overhead"),
            "count",
            *case,
        ],
        check=True,
        capture_output=True,
        text=True,
    )
    (collected,) = re.findall(r"Collected : (\d+)", result.stderr)
    return int(collected) / COUNTED_INFERENCES


def main(build: Path) -> None:
    print(f"\n{'Instructions per inference':38}{'without':>12}{'added':>8}{'share':>9}")
    for delegate, label in [("none", "CPU"), ("xnnpack", "XNNPACK")]:
        for model in MODELS:
            bare = count(build, model, delegate, "none")
            added = count(build, model, delegate, "opscope") - bare
            print(f"  {model:28}{label:8}{bare:12.0f}{added:8.0f}{added / bare:9.4%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
