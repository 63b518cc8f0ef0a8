"""One table for each signature and input shape."""

import csv
import io

import pytest
from model_builder import Model
from programs import (
    FACE,
    LITERT,
    RUNTIMES,
    as_json,
    error_of,
    model,
    opscope,
    profile,
    record,
)


def names(entry):
    return [workload["signature"] for workload in entry["workloads"]]


@pytest.mark.parametrize(
    "runtime",
    [RUNTIMES["2.12"], RUNTIMES["2.21"], LITERT],
    ids=["2.12", "2.21", "litert"],
)
def test_every_signature_runs_and_has_only_its_own_nodes(runtime):
    entry = profile(model("signatures"), "--runtime", runtime, "--delegate=none")
    assert names(entry) == ["short", "long"]
    for subgraph, nodes in (0, 1), (1, 5):
        workload = entry["workloads"][subgraph]
        assert (workload["count"], workload["cold"]) == (6, False)
        ran = sorted((row["subgraph"], *row["nodes"]) for row in workload["operators"])
        assert ran == [(subgraph, node) for node in range(nodes)]


def test_a_signature_or_a_shape_chooses_one():
    assert names(profile(model("signatures"), "--signature=long")) == ["long"]
    assert names(profile(model("signatures"), "--shape=1x4")) == ["short"]


def test_signatures_share_the_time_limit():
    entry = profile(model("signatures"), "--time-limit=0.2", runs=10**9)
    assert names(entry) == ["short", "long"]


def test_the_rows_add_up_to_the_typical_inference():
    entry = profile(model("transformer"), runs=10)
    assert names(entry) == ["prefill", "decode"]
    for workload in entry["workloads"]:
        rows = workload["operators"]
        total = sum(row["typical_ns"] for row in rows) + workload["remainder_ns"]
        assert total == pytest.approx(workload["typical_ns"], abs=len(rows))
        assert workload["attributed_share"] == 1
        assert sum(row["type"] == "FULLY_CONNECTED" for row in rows) == 36


def test_the_text_names_each_signature_and_shows_no_zero_time():
    text = opscope("profile", model("signatures"), "--runs=20").stdout
    assert "short: Slowest operators" in text and "long: Slowest operators" in text
    assert "1 of 1" in text and "5 of 5" in text
    assert " 0 ns " not in text


@pytest.mark.parametrize("delegate", ["none", "xnnpack"])
def test_the_shapes_are_those_that_ran(delegate):
    options = "--signature=long", "--shape=7x4", "--delegate", delegate
    text = opscope("profile", model("signatures"), *options).stdout
    assert "7x4 -> " in text and "1x4" not in text


def test_many_signatures_do_not_look_like_a_leak():
    # AddressSanitizer would hold on to all that is freed.
    env = {"ASAN_OPTIONS": "quarantine_size_mb=0"}
    entry = profile(model("twenty_signatures"), runs=20, env=env)
    assert [workload["count"] for workload in entry["workloads"]] == [20] * 20
    assert not any("grows" in finding["text"] for finding in entry["findings"])


def test_a_signature_that_fails_does_not_hide_the_others(tmp_path):
    path = tmp_path / "report.opscope"
    result = opscope("profile", model("failing_signature"), "-o", path, status=2)
    assert "inference 1 (signature fails) failed" in result.stderr
    fails, works = as_json("report", path)["models"][0]["workloads"]
    assert (fails["count"], works["signature"], works["count"]) == (1, "works", 100)


@pytest.mark.parametrize("delegate", ["none", "xnnpack"])
def test_work_follows_from_the_shapes(delegate):
    entry = profile(model("products"), "--delegate", delegate)
    rows, pixels = entry["workloads"][0]["operators"], 36
    assert {row["type"]: row["macs"] for row in rows if row["macs"]} == {
        "CONV_2D": pixels * 5 * 9 * 4,
        "DEPTHWISE_CONV_2D": pixels * 4 * 9,
        "TRANSPOSE_CONV": pixels * 2 * 9 * 4,
        "FULLY_CONNECTED": pixels * 7 * 4,
        "BATCH_MATMUL": pixels * 3 * 4,
    }
    (dense,) = (r for r in rows if r["type"] == "FULLY_CONNECTED" and r["bytes"])
    assert dense["bytes"] == 4 * (pixels * 4 + 7 * 4 + 7 + pixels * 7)
    (other,) = (row for row in rows if row["type"] == "ABS")
    assert (other["data_type"], other["bytes"]) == ("float32", 2 * 4 * pixels * 4)


@pytest.mark.parametrize("tokens", [32, 5])
def test_work_is_that_of_the_shape_that_ran(tokens):
    entry = profile(model("transformer"), "--delegate=none", f"--shape=1x{tokens}x256")
    macs = sum(row["macs"] or 0 for row in entry["workloads"][0]["operators"])
    assert macs == 6 * tokens * 256 * (12 * 256 + 2 * tokens)


def test_a_language_model_has_tokens_per_second_and_a_cache():
    prefill, decode, encode = profile(model("language"))["workloads"]
    for workload, tokens in (prefill, 8), (decode, 1):
        rate = pytest.approx(tokens * 1e9 / workload["p50_ns"])
        assert (workload["tokens_per_second"], workload["kv_cache_bytes"]) == (
            rate,
            384,
        )
    assert encode["tokens_per_second"] is None


def test_a_composite_whose_body_is_delegated_is_no_finding():
    entry = profile(model("composite"), runs=50)
    assert [node["lane"] for node in entry["nodes"]] == ["CPU", "XNNPACK"]
    assert "cpu_operator" not in [finding["kind"] for finding in entry["findings"]]


@pytest.mark.parametrize("delegate, lane", [("none", "CPU"), ("xnnpack", "XNNPACK")])
def test_a_composite_has_its_own_name_and_its_bodys_time(delegate, lane):
    entry = profile(model("composite"), "--delegate", delegate)
    (workload,) = entry["workloads"]
    (row,) = workload["operators"]
    assert (row["type"], row["lane"], row["subgraph"]) == ("test.add", lane, 0)
    total = row["typical_ns"] + workload["remainder_ns"]
    assert total == pytest.approx(workload["typical_ns"], abs=2)
    assert [node["composite"] for node in entry["nodes"]] == ["test.add", None]


def test_each_workload_lists_only_its_own_partitions():
    text = opscope("profile", model("signatures"), "--runs=6").stdout
    for name, nodes in ("short", " 0 "), ("long", " 0-4 "):
        (row,) = text.split(f"{name}: Partitions")[1].split("\n\n")[0].splitlines()[2:]
        assert nodes in row


def test_a_slow_cpu_operator_of_a_short_signature_is_found(tmp_path):
    m = Model()
    for key, size, kind in ("long", 1 << 24, "ABS"), ("short", 1 << 20, "SIGN"):
        g = m.main if key == "long" else m.subgraph()
        x = g.op(kind, g.input([size]))
        g.returns(
            g.op(
                "ABS",
                g.op(
                    "REDUCE_MAX",
                    x,
                    g.constant([0], "int32"),
                    shape=[],
                    options="Reducer",
                ),
            )
        )
        m.signature(key, g)
    entry = profile(m.save(tmp_path / "m.tflite"), runs=20)
    (text,) = (f["text"] for f in entry["findings"] if f["kind"] == "cpu_operator")
    assert "of the time of short" in text and "SIGN" in text


def test_the_csv_has_the_jsons_workloads(tmp_path):
    path = record(tmp_path / "report.opscope", "transformer")
    text = opscope("report", path, "--format=csv").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    for workload in as_json("report", path)["models"][0]["workloads"]:
        own = [row for row in rows if row["signature"] == workload["signature"]]
        (whole,) = (row for row in own if row["kind"] == "workload")
        assert int(whole["p50_ns"]) == workload["p50_ns"]
        assert whole["input_shapes"].startswith("1x")
        for kind, key in ("operator", "module"), ("module", "path"), ("role", "path"):
            assert [
                (row["module"] or None, int(row["typical_ns"]))
                for row in own
                if row["kind"] == kind
            ] == [(each[key], each["typical_ns"]) for each in workload[kind + "s"]]
        macs = sum(int(row["macs"] or 0) for row in own)
        assert macs == sum(each["macs"] or 0 for each in workload["operators"]) > 0


def test_heavy_layers_are_held_to_the_machines_rates():
    (workload,) = profile(FACE)["workloads"]
    rates = workload["machine_rates"]
    assert rates["integer_macs_per_second"] is None
    rows = [row for row in workload["operators"] if row["bound"]]
    assert {row["type"] for row in rows} == {"CONV_2D", "DEPTHWISE_CONV_2D"}
    for row in rows:
        reached = {
            "compute": row["macs_per_second"] / rates["float_macs_per_second"],
            "memory": row["bytes_per_second"] / rates["bytes_per_second"],
        }
        assert row["share_of_bound"] == pytest.approx(max(reached.values()), rel=1e-3)
        assert row["share_of_bound"] == pytest.approx(reached[row["bound"]], rel=1e-3)
        assert row["data_type"] == "float32"


@pytest.mark.parametrize(
    "runtime", [*RUNTIMES.values(), LITERT], ids=[*RUNTIMES, "litert"]
)
def test_integer_weights_get_an_integer_rate(tmp_path, runtime):
    m = Model()
    weights = m.main.constant([[1] * 1024] * 1024, "int8", scale=0.1)
    m.main.returns(
        m.main.op(
            "FULLY_CONNECTED",
            m.main.input([16, 1024]),
            weights,
            -1,
            options="FullyConnected",
        )
    )
    (workload,) = profile(m.save(tmp_path / "m.tflite"), "--runtime", runtime)[
        "workloads"
    ]
    assert workload["machine_rates"]["integer_macs_per_second"] > 0
    assert workload["machine_rates"]["float_macs_per_second"] is None
    (row,) = (row for row in workload["operators"] if row["macs"])
    assert (row["data_type"], row["weight_bytes"]) == ("int8", 1 << 20) and row["bound"]


def test_litert_is_called_by_its_name():
    text = opscope("profile", model("three"), "--runtime", LITERT).stdout
    assert "LiteRT 2.4.1 with 1 thread on " in text


def test_shapes_that_vary_between_runs_are_not_shown():
    text = opscope("profile", model("dynamic"), "--delegate=none", "--values=4").stdout
    rows = text.split("Slowest operators")[1].split("\n\n")[0].splitlines()
    (last,) = (row for row in rows if " ADD " in row)
    assert "->" not in last and any(row.endswith("-> ?") for row in rows)


def test_report_keeps_one_signature(tmp_path):
    path = record(tmp_path / "both.opscope", "signatures")
    (entry,) = as_json("report", path, "--signature=long")["models"]
    assert (names(entry), entry["inferences"]["count"]) == (["long"], 6)
    for kind in "text", "html", "csv", "model-explorer":
        assert opscope("report", path, "--signature=long", "--format", kind).stdout
    assert "has long, short" in error_of("report", path, "--signature=x")
