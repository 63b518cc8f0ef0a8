"""`diff` on several signatures and shapes, and what it blames."""

import pytest
from model_builder import Model
from programs import BUILD, as_json, model, opscope, record
from random_models import convolve

# Leaves only verdicts on a change of several times, which no machine makes.
LARGE = ["--min-effect", 200]
ANY_TIME = ["--min-effect", 1e9]


def diff(*arguments, status=0):
    (entry,) = as_json("diff", *arguments, status=status)["models"]
    return entry


def kinds(entry):
    return {change["kind"] for change in entry["changes"]}


def two_signatures(path, prefill_layers):
    m = Model()
    for key, g, layers in (
        ("prefill", m.main, prefill_layers),
        ("decode", m.subgraph(), 1),
    ):
        x = g.input([1, 32 if key == "prefill" else 8, 16, 16])
        for i in range(layers):
            x = convolve(g, x, 3, name=f"{key}{i}")
        g.returns(x)
        m.signature(key, g)
    return m.save(path / "model.tflite")


def record_mix(folder, path, *options, **runs):
    folder.mkdir()
    for signature, count in runs.items():
        arguments = ["--signature", signature, "--runs", count, *options]
        opscope("profile", path, *arguments, "-o", folder / f"{signature}.opscope")
    return folder


def test_a_rare_signature_has_its_own_verdict(tmp_path):
    old, new = (
        record_mix(
            tmp_path / name, two_signatures(tmp_path, layers), prefill=20, decode=400
        )
        for name, layers in (("old", 1), ("new", 30))
    )
    entry = diff(old, new, *LARGE, status=1)
    verdicts = {each["signature"]: each["verdict"] for each in entry["workloads"]}
    assert verdicts == {"prefill": "regression", "decode": "unchanged"}
    assert entry["reasons"][0].startswith("prefill: ")
    assert entry["latency"] == entry["workloads"][0]["latency"]


def test_shorter_answers_are_a_changed_mix(tmp_path):
    path = two_signatures(tmp_path, 20)
    old = record_mix(tmp_path / "old", path, prefill=20, decode=400)
    new = record_mix(tmp_path / "new", path, prefill=40, decode=20)
    entry = diff(old, new, *LARGE)
    assert (entry["verdict"], kinds(entry)) == ("unchanged", {"mix"})


def test_a_signature_that_the_candidate_lacks_exits_2(tmp_path):
    both = record(tmp_path / "both", "signatures")
    one = record(tmp_path / "one", "signatures", "--signature=short")
    assert "long: " in opscope("diff", both, one, *ANY_TIME, status=2).stderr
    assert "mix" in kinds(diff(one, both, *ANY_TIME))


def test_a_signature_that_ran_only_cold_exits_2(tmp_path):
    path = model("transformer")
    old = record_mix(tmp_path / "old", path, prefill=10, decode=10)
    new = record_mix(tmp_path / "new", path, decode=10)
    never_warm = ["--signature=prefill", "--warmup=250", "--time-limit=0.005"]
    record(new / "prefill.opscope", "transformer", *never_warm, runs=1000)
    assert "after warm-up" in opscope("diff", old, new, *ANY_TIME, status=2).stderr


def record_shapes(folder, *rows):
    folder.mkdir()
    for count in rows:
        record(folder / f"{count}.opscope", "three", f"--shape={count}x4")
    return folder


def test_only_equal_shapes_are_compared(tmp_path):
    old = record_shapes(tmp_path / "old", 1, 2)
    entry = diff(old, record_shapes(tmp_path / "new", 2, 100_000), *ANY_TIME)
    (workload,) = entry["workloads"]
    assert workload["baseline"]["input_shapes"] == [[2, 4]]
    assert workload["candidate"]["input_shapes"] == [[2, 4]]
    assert kinds(entry) == {"mix"}
    other = record_shapes(tmp_path / "other", 3, 4)
    assert "no input shapes in common" in opscope("diff", old, other, status=2).stderr


def blocks(path, heavy_size):
    m = Model()
    g = m.main
    x = g.input([1, 32, 32, 16])
    for block in range(4):
        for part in range(3):
            name = f"net/block{block}/conv{part}/Conv2D"
            x = convolve(g, x, heavy_size if block == 2 else 3, name=name)
    g.returns(x)
    return m.save(path / "model.tflite")


def test_the_parts_sum_to_the_whole_and_layers_roll_up(tmp_path):
    for name, size in ("old", 3), ("new", 21):
        opscope("profile", blocks(tmp_path, size), "--runs=20", "-o", tmp_path / name)
    (workload,) = diff(tmp_path / "old", tmp_path / "new", status=1)["workloads"]
    parts = workload["breakdown"]
    assert sum(parts.values()) == workload["latency"]["typical"]["change_ns"]
    assert parts["placement_ns"] == 0 < parts["graph_ns"]
    assert parts["graph_ns"] > abs(parts["layers_ns"])
    inner = [row for row in workload["modules"] if row["path"] != "net"]
    assert inner[0]["path"] == "net.block2"


def test_nodes_that_fell_to_the_cpu_are_placement(tmp_path):
    old = record(tmp_path / "old", "transformer", "--signature=prefill")
    new = record(
        tmp_path / "new", "transformer", "--signature=prefill", "--delegate=none"
    )
    (workload,) = diff(old, new, status=1)["workloads"]
    parts = workload["breakdown"]
    assert parts["graph_ns"] == 0 != parts["placement_ns"]
    rows = workload["operators"]
    assert {row["status"] for row in rows if row["type"] == "FULLY_CONNECTED"} == {
        "moved"
    }


def test_no_row_under_a_tenth_is_most_to_blame(tmp_path):
    for name, rows in ("old", 256), ("new", 16384):
        record(
            tmp_path / name, "chain", "--delegate=none", f"--shape={rows}x4", runs=10
        )
    reasons = diff(tmp_path / "old", tmp_path / "new", status=1)["reasons"]
    assert reasons[-1] == "No single operator explains a tenth of the change."


def test_set_up_and_memory_are_compared_and_both_sides_named(tmp_path):
    lite = record(tmp_path / "lite", "hand_landmark_lite")
    full = record(tmp_path / "full", "hand_landmark_full")
    entry = diff(lite, full, *ANY_TIME, "--max-arena-growth=5")
    assert any("private memory" in reason for reason in entry["reasons"])
    for name in "applying XNNPACK", "first inference":
        row = entry["set_up"][name]
        assert row["change_ns"] == pytest.approx(
            row["candidate_ns"] - row["baseline_ns"], abs=1
        )
    assert entry["memory"]["weights"]["change_bytes"] > 2**20
    text = opscope("diff", lite, full, *ANY_TIME).stdout
    assert text.startswith("hand_landmark_lite -> hand_landmark_full: ")
    assert "baseline: hand_landmark_lite" in text


def test_shapes_that_were_merged_are_compared_by_size(tmp_path):
    old = record_shapes(tmp_path / "old", *range(100, 120))
    new = record_shapes(tmp_path / "new", *range(100, 116), *range(120, 124))
    workloads = diff(old, new, *ANY_TIME)["workloads"]
    (merged,) = (each for each in workloads if "up to" in each["label"])
    assert merged["verdict"] == "unchanged" and len(workloads) == 17
    assert merged["baseline"]["inferences"] == merged["candidate"]["inferences"]


def test_moved_nodes_whose_kernels_are_unattributed_are_one_group(tmp_path):
    # Its one kernel names no node.
    plugin = ["--delegate", BUILD / "lib/libfaulty_delegate.so"]
    old = record(tmp_path / "old", "three", "--delegate=none")
    new = record(
        tmp_path / "new", "three", *plugin, "--delegate-option=fault=milliseconds"
    )
    rows = diff(old, new, *ANY_TIME)["operators"]
    (group,) = (row for row in rows if "without a node" in row["type"])
    assert group["status"] == "moved"
    assert group["baseline"]["nodes"] == group["candidate"]["nodes"] == [0]
