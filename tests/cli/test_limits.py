"""Models and files past each limit, under a cap on memory and time."""

import os
import resource
import struct

import pytest
from model_builder import Model
from programs import BUILD, error_of, opscope, profile, record

MEBIBYTES = 1500


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEBIBYTES << 20,) * 2)


# ASan reserves terabytes of addresses, so it keeps the cap itself.
CAPS = {"timeout": 60} | (
    {"env": {"ASAN_OPTIONS": f"hard_rss_limit_mb={MEBIBYTES}"}}
    if "sanitize" in BUILD.name
    else {"preexec_fn": cap_memory}
)


def test_too_many_nodes_leave_counted_inferences(tmp_path):
    m = Model()
    x = m.main.input([1])
    pair = m.main.like(x, x)
    for i in range(100_001):
        (x,) = m.main.node("ABS", [x], [pair[i % 2]])
    m.main.returns(x)
    entry = profile(m.save(tmp_path / "m.tflite"), "--delegate=none", **CAPS)
    assert entry["nodes"] == [] and entry["inferences"]["p50_ns"] > 0
    assert entry["losses"] == {"unknown_node": 100_001 * entry["inferences"]["count"]}


def test_nodes_that_nest_too_deeply_are_counted_as_lost(tmp_path):
    m = Model()
    graph = m.main
    for _ in range(40):
        x, inner = graph.input([1]), m.subgraph()
        branches = {"thenSubgraphIndex": inner.index, "elseSubgraphIndex": inner.index}
        inputs = [graph.constant([True], "bool"), x]
        graph.returns(*graph.node("IF", inputs, graph.like(x), "If", **branches))
        graph = inner
    graph.returns(graph.op("ABS", graph.input([1])))
    entry = profile(m.save(tmp_path / "m.tflite"), "--delegate=none", **CAPS)
    runs = entry["inferences"]["count"]
    assert [node["count"] for node in entry["nodes"]] == [runs] * 32 + [0] * 9
    assert entry["losses"] == {"too_deep": 9 * runs}


def test_a_huge_name_is_cut(tmp_path):
    m = Model()
    m.main.returns(m.main.op("ABS", m.main.input([1]), name="n" * (1 << 24)))
    entry = profile(m.save(tmp_path / "m.tflite"), **CAPS)
    assert entry["nodes"][0]["name"] == "n" * 1024


@pytest.mark.parametrize("stated, cause", [(257 << 20, "256 MiB"), (None, "follow")])
def test_a_huge_report_is_refused_unread(tmp_path, stated, cause):
    path = record(tmp_path / "huge.opscope", "three")
    opscope("report", path, **CAPS)
    with path.open("r+b") as file:
        if stated:
            os.pwrite(file.fileno(), struct.pack("<I", stated), 12)
        file.truncate(64 << 30)
    assert cause in error_of("report", path, **CAPS)
