"""What a released version offered or wrote keeps working. Never rewrite a report
here; add one for each new format version."""

import json
import shutil
import time
from pathlib import Path

import pytest
from abi import list_abi
from otlp_server import Server
from programs import BUILD, App, as_json

HERE = Path(__file__).parent
# Wording and conclusions may improve; measurements may not change.
PROSE = {"text", "description", "findings", "blind_spots", "cause"}
# A share and a ranking by typical time; the times behind them are held below.
ESTIMATES = {"coverage_by_time", "cpu_nodes"}


def assert_contains(actual, recorded, where=""):
    if isinstance(recorded, dict):
        for key in recorded.keys() - PROSE - ESTIMATES:
            assert_contains(actual[key], recorded[key], f"{where}.{key}")
    elif isinstance(recorded, list):
        for i, pair in enumerate(zip(actual, recorded, strict=True)):
            assert_contains(*pair, f"{where}[{i}]")
    elif isinstance(recorded, float):
        assert actual == pytest.approx(recorded, rel=1e-9), where
    else:
        assert actual == recorded, where


def test_the_abi_is_the_recorded_one():
    recorded = set((HERE / "abi.txt").read_text().splitlines())
    current = set(list_abi(BUILD / "include"))
    assert not recorded - current, "programs built against a release would break"
    assert not current - recorded, "record the addition: see abi.py"


@pytest.mark.parametrize("name", ["format-1-profile", "format-1-window"])
def test_a_released_report_opens_whole(name):
    recorded = json.loads((HERE / f"{name}.json").read_text())
    actual = as_json("report", HERE / f"{name}.report")
    assert_contains(actual, recorded)
    for pair in zip(actual["models"], recorded["models"], strict=True):
        now, then = (entry["audit"] for entry in pair)
        assert sorted(map(str, now["cpu_nodes"])) == sorted(map(str, then["cpu_nodes"]))
        assert (now["coverage_by_time"] is None) == (then["coverage_by_time"] is None)


@pytest.mark.parametrize("sent", [0, 1])
def test_a_released_spool_is_sent_whole_and_once(tmp_path, sent):
    spool = tmp_path / "spool"
    spool.mkdir()
    name = f"window-{time.time_ns()}-7-{sent}.opscope"
    shutil.copy(HERE / "format-1-window.report", spool / name)
    shutil.copy(HERE / "format-1-crash.crumbs1", spool / "running-9-9.crumbs1")
    (spool / "backoff").write_text("1 5 5")
    with Server() as server, App("three", tmp_path, server.env) as app:
        assert app.infer(0) == "ok"
    recorded = json.loads((HERE / "format-1-window.json").read_text())
    inferences = sum(model["inferences"]["count"] for model in recorded["models"])
    assert server.inferences() == (0 if sent else inferences)
    crashes = [event.attributes for event in server.events("opscope.crash")]
    assert [
        (crash["opscope.phase"], crash["opscope.delegate"])
        for crash in crashes
        if crash["opscope.model.name"] == "released"
    ] == [("delegation", "gpu")]
    assert server.events("opscope.model.load")
    assert not list(spool.glob("running-*"))
