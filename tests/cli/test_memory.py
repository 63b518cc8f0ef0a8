import csv
import io

import pytest
from model_builder import Model
from programs import FACE, as_json, error_of, opscope, record


@pytest.fixture(scope="module")
def face(tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "face.opscope"
    return record(path, FACE.stem, "--delegate", "none", runs=2)


def memory(*arguments):
    (entry,) = as_json("memory", *arguments)["models"]
    return entry


def rows_of(*arguments):
    text = opscope("memory", *arguments, "--format", "csv").stdout
    return list(csv.DictReader(io.StringIO(text)))


def test_the_views_agree_with_each_other_and_with_the_report(face):
    entry = memory(face)
    components = {row["name"]: row["bytes"] for row in entry["components"]["rows"]}
    reported = as_json("report", face)["models"][0]["memory"]["arena_bytes"]
    assert components["arena"] == reported
    assert 0.8 < components["weights"] / FACE.stat().st_size < 1
    (peak,) = entry["peaks"]
    curve = [row["live_bytes"] for row in entry["node_curve"]["rows"]]
    assert (len(curve), max(curve)) == (164, peak["live_bytes"])
    alive = rows_of(face, "--at-peak")
    assert sum(int(row["bytes"]) for row in alive) == peak["live_bytes"]
    assert len(rows_of(face)) == entry["tensors"]["total"] > 250
    text = opscope("memory", face).stdout
    assert all(word in text for word in ("Components", "Alive at the peak", "page 1"))


def test_filters_sorting_and_paging(face):
    query = ["--name", "CONV2D", "--size", "96KiB:0.5MiB", "--nodes", "10:40"]
    rows = rows_of(face, *query, "--sort", "offset", "--descending")
    assert len(rows) > 3
    for row in rows:
        assert "conv2d" in row["name"] and 98304 <= int(row["bytes"]) <= 524288
        assert int(row["first_node"]) <= 40 and int(row["last_node"]) >= 10
    offsets = [int(row["offset"]) for row in rows]
    assert offsets == sorted(offsets, reverse=True)
    paging = ["--sort", "offset", "--descending", "--page", 2, "--page-size", 2]
    assert rows_of(face, *query, *paging) == rows[2:4]


@pytest.mark.parametrize("compared", [False, True])
@pytest.mark.parametrize(
    "which", ["components", "tensors", "allocations", "node-curve", "time-curve"]
)
def test_every_column_sorts(tmp_path, which, compared):
    report = record(tmp_path / "loop", "growing_loop", "--delegate", "none")
    arguments = [report, "--list", which, *(["--baseline", report] * compared)]
    key = which.replace("-", "_")
    for column in memory(*arguments)[key]["rows"][0]:
        rows = memory(*arguments, "--sort", column)[key]["rows"]
        known = [row[column] for row in rows if row[column] is not None]
        assert [row[column] for row in rows[: len(known)]] == sorted(known)


def test_an_inserted_duplicate_shifts_no_pair(tmp_path):
    for name, widths in (("old", [8, 16, 32]), ("new", [8, 4, 16, 32])):
        m = Model()
        x = m.main.input([1])
        for width in widths:
            shape = m.main.constant([width], "int32")
            m.main.graph.outputs += [
                m.main.op("BROADCAST_TO", x, shape, shape=[width], name="same")
            ]
        m.model.operatorCodes[0].version = 2
        path = m.save(tmp_path / f"{name}.tflite")
        opscope(
            "profile", path, "--runs", 2, "--delegate", "none", "-o", tmp_path / name
        )
    rows = rows_of(tmp_path / "new", "--baseline", tmp_path / "old", "--name", "same")
    assert [(row["status"], row["bytes"]) for row in rows] == [
        ("added", "16"),
        *[("same", "0")] * 3,
    ]


def rank(shape):
    return shape.count("x")


def test_hand_full_against_lite(tmp_path):
    lite, full = (
        record(tmp_path / size, f"hand_landmark_{size}", "--delegate", "none", runs=1)
        for size in ("lite", "full")
    )
    entry = memory(full, "--baseline", lite)
    total = {
        path: sum(int(row["bytes"]) for row in rows_of(path)) for path in (lite, full)
    }
    rows = entry["tensors"]["rows"]
    assert sum(row["bytes"] for row in rows) == total[full] - total[lite] > 0
    assert sum(row["status"] in ("same", "changed") for row in rows) > 0.9 * len(rows)
    pairs = [row for row in rows if row["status"] in ("same", "changed")]
    # A kernel must not pair with a bias.
    assert [rank(row["baseline_shape"]) for row in pairs] == [
        rank(row["shape"]) for row in pairs
    ]


def test_a_subgraph_that_does_not_exist_is_an_error(face):
    assert "subgraph 7" in error_of("memory", face, "--subgraph", 7)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--size", "1:-1"],
        ["--size", "big"],
        ["--size", "1e30"],
        ["--nodes", "1:-1"],
        ["--time", "1:2"],
        ["--time", "1s:2s", "--list", "tensors"],
        ["--sort", "offset", "--list", "components"],
        ["--range", "name=1:2"],
        ["--range", "bytes"],
        ["--model", ""],
        ["--model", "x" * 600],
        ["--subgraph", "0&1"],
        ["--list", ""],
        ["--list", "streams"],
        ["--kind", "heap"],
        ["--page", "0"],
        ["--page-size", "1001"],
        ["--within"],
        ["--descending"],
        ["--baseline"],
    ],
)
def test_a_bad_query_names_its_argument(face, arguments):
    assert arguments[0] in error_of("memory", face, *arguments)


def test_a_missing_baseline_is_named(face, tmp_path):
    assert "absent" in error_of("memory", face, "--baseline", tmp_path / "absent")
