"""What `profile` says while another process wants its core."""

import os
import subprocess
import sys

import pytest
from programs import FACE, model, profile


@pytest.fixture
def shared_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        yield
        rival.kill()
    os.sched_setaffinity(0, cores)


def kinds(entry):
    return {finding["kind"] for finding in entry["findings"]}


def test_a_few_runs_of_a_slow_model_are_enough_to_say_so(shared_core):
    entry = profile(model("hand_landmark_full"), "--delegate=none", runs=26)
    assert "competing_thread" in kinds(entry)


def test_nothing_blames_the_model_or_the_app(shared_core):
    # Sanitizers hold on to what is freed.
    assert kinds(profile(FACE, runs=100)) <= {"competing_thread", "process_growth"}
