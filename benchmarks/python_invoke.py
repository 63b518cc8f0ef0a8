"""What opscope.Interpreter adds to the invoke of a very small model.

usage: python_invoke.py BUILD [ROUNDS]
"""

import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

EACH_SIDE = 15
INFERENCES = 100


def time_ns(interpreter: Any) -> float:
    invoke = interpreter.invoke
    start = time.perf_counter_ns()
    for _ in range(INFERENCES):
        invoke()
    return (time.perf_counter_ns() - start) / INFERENCES


def main(build: Path, rounds: int, work: Path) -> None:
    package = work / "opscope"
    shutil.copytree(Path(__file__).parents[1] / "bindings/python/opscope", package)
    (package / "lib").symlink_to(build.resolve() / "lib")
    sys.path.insert(0, str(work))
    opscope: Any = __import__("opscope")

    model = str(build / "models/small_dense.tflite")
    client = opscope.Client(work / "spool")
    plain = [opscope.Interpreter.__base__(model) for _ in range(EACH_SIDE)]
    monitored = [
        opscope.Interpreter(model, monitor=opscope.Monitor("small", client=client))
        for _ in range(EACH_SIDE)
    ]
    order = plain + monitored
    for interpreter in order:
        interpreter.allocate_tensors()
    rows = []
    for _ in range(rounds):
        random.shuffle(order)
        times = {each: time_ns(each) for each in order}
        bare, ours = (
            statistics.median(map(times.__getitem__, side))
            for side in (plain, monitored)
        )
        rows.append((bare, ours - bare, 100 * (ours / bare - 1)))
    bare, added, percent = map(statistics.median, zip(*rows, strict=True))
    client.close()
    print(
        f"\nopscope.Interpreter.invoke adds {added:.0f} ns to {bare / 1000:.1f} us:"
        f" {percent:+.1f}% (target 2.5{'' if percent <= 2.5 else ': MISSED'})"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        count = int(sys.argv[2]) if len(sys.argv) > 2 else 200
        main(Path(sys.argv[1]), count, Path(temporary))
