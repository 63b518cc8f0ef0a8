"""The instructions that opscope adds to a real model, counted by Callgrind.

usage: instructions.py BUILD [MOST_INFERENCES]
"""

import re
import subprocess
import sys
from pathlib import Path

MODEL = "face_detection_short_range"
# Enough inferences to fold a backlog, by delegate.
INFERENCES = {"none": 12, "xnnpack": 60}


def count(build: Path, delegate: str, profiler: str, inferences: int) -> float:
    result = subprocess.run(
        [
            "valgrind",
            "--tool=callgrind",
            "--toggle-collect=*CountedInferences*",
            "--callgrind-out-file=/dev/null",
            str(build / "bin/overhead"),
            "count",
            MODEL,
            delegate,
            profiler,
            str(inferences),
        ],
        check=True,
        capture_output=True,
        text=True,
    )
    (collected,) = re.findall(r"Collected : (\d+)", result.stderr)
    return int(collected) / inferences


def main(build: Path, most: int) -> None:
    print(f"\n{'Instructions per inference':38}{'without':>12}{'added':>8}{'share':>9}")
    for delegate, enough in INFERENCES.items():
        inferences = min(enough, most)
        bare = count(build, delegate, "none", inferences)
        added = count(build, delegate, "opscope", inferences) - bare
        print(f"  {MODEL:28}{delegate:8}{bare:12.0f}{added:8.0f}{added / bare:9.4%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else sys.maxsize)
