import csv
import io
import json

import pytest
from model_builder import Model
from programs import FACE, RUNTIMES, as_json, error_of, model, opscope, record
from random_models import convolve

# Leaves only verdicts that do not depend on the clock.
ANY_TIME = ["--min-effect", 1e9]


def diff(*arguments, status=0):
    (entry,) = as_json("diff", *arguments, status=status)["models"]
    return entry


def kinds(entry):
    return {change["kind"] for change in entry["changes"]}


def test_a_report_does_not_differ_from_itself(tmp_path):
    report = record(tmp_path / "face", FACE.stem)
    entry = diff(report, report, "--min-effect", 0.001, "--noise", 0)
    assert (entry["verdict"], entry["changes"]) == ("unchanged", [])
    assert {row["change_ns"] for row in entry["operators"]} == {0}


def test_losing_the_delegate_exits_1_whatever_the_time(tmp_path):
    delegated = record(tmp_path / "xnnpack", "three")
    plain = record(tmp_path / "cpu", "three", "--delegate", "none")
    entry = diff(delegated, plain, *ANY_TIME, status=1)
    assert "lost XNNPACK" in entry["reasons"][0]
    assert kinds(entry) >= {"placement", "partitions"}
    assert diff(plain, delegated, *ANY_TIME)["verdict"] != "regression"
    for form in ("text", "csv", "html"):
        shown = opscope("diff", delegated, plain, "--format", form, status=1).stdout
        assert "regression" in shown


def test_a_much_heavier_layer_is_named_first_past_an_inserted_one(tmp_path):
    for name, size in (("old", 3), ("new", 31)):
        m = Model()
        g = m.main
        x = convolve(g, g.input([1, 32, 32, 16]), 3, name="first")
        if name == "new":
            x = g.op("LOGISTIC", x, name="inserted")
        g.returns(convolve(g, convolve(g, x, size, name="heavy"), 3, name="last"))
        path = m.save(tmp_path / "model.tflite")
        opscope("profile", path, "--runs", 20, "-o", tmp_path / name)
    path.unlink()
    entry = diff(tmp_path / "old", tmp_path / "new", status=1)
    assert entry["operators"][0]["name"] == "heavy"
    pairs = {
        row["name"]: (row["baseline"] and row["baseline"]["nodes"], row["status"])
        for row in entry["operators"]
        if row["name"]
    }
    assert pairs == {
        "first": ([0], "same"),
        "inserted": (None, "added"),
        "heavy": ([1], "changed"),
        "last": ([2], "same"),
    }


def test_hand_full_against_lite(tmp_path):
    lite = record(tmp_path / "lite", "hand_landmark_lite")
    full = record(tmp_path / "full", "hand_landmark_full")
    entry = diff(lite, full, *ANY_TIME)
    assert kinds(entry) == {"graph", "memory"}
    texts = [change["text"] for change in entry["changes"]]
    assert "Graph: removed 2 nodes: MAX_POOL_2D (node 12), ADD (node 19)." in texts
    assert not any("added" in text for text in texts)


def test_settings_and_memory_are_named(tmp_path):
    old = record(tmp_path / "old", "mixed", "--runtime", RUNTIMES["2.18"])
    new = record(tmp_path / "new", "mixed", "--threads", 2, "--shape", "64x8")
    entry = diff(old, new, *ANY_TIME)
    assert kinds(entry) == {"runtime", "threads", "inputs", "memory"}
    assert entry["latency"]["machine_ratio"] is None
    entry = diff(old, new, *ANY_TIME, "--max-arena-growth", 10, status=1)
    assert "arena grew" in entry["reasons"][0]


def test_folders_pair_models_by_name_and_count_runs(tmp_path):
    for side, names in (
        ("old", ["three", "mixed"]),
        ("new", ["three", "three", "loop"]),
    ):
        (tmp_path / side).mkdir()
        (tmp_path / side / "notes.txt").write_text("stray")
        for i, name in enumerate(names):
            record(tmp_path / side / f"{i}.opscope", name)
    output = as_json("diff", tmp_path / "old", tmp_path / "new", *ANY_TIME, status=2)
    assert output["verdict"] == "unknown"
    (entry,) = output["models"]
    assert (entry["baseline"]["runs"], entry["candidate"]["runs"]) == (1, 2)
    assert sorted(output["unpaired"]) == [
        "loop is only in the candidate",
        "mixed is only in the baseline",
    ]
    opscope("diff", tmp_path / "old/0.opscope", tmp_path / "new", *ANY_TIME)
    message = error_of("diff", tmp_path / "old/1.opscope", tmp_path / "new")
    assert "no model in common" in message


def test_new_failures_are_a_regression(tmp_path):
    (tmp_path / "zero").write_bytes(bytes(4))
    good = record(tmp_path / "good", "modulo")
    failing = ["--input", tmp_path / "zero", "-o", tmp_path / "bad"]
    opscope("profile", model("modulo"), *failing, status=2)
    assert "failed" in diff(good, tmp_path / "bad", status=1)["reasons"][0]
    assert "no verdict" in opscope("diff", tmp_path / "bad", good, status=2).stderr


@pytest.mark.parametrize("option", ["--min-effect", "--noise", "--max-arena-growth"])
@pytest.mark.parametrize("value", ["-1", "nan", "five"])
def test_a_bad_option_is_named(option, value):
    assert option in error_of("diff", "a", "b", f"{option}={value}")


@pytest.mark.parametrize("command", ["diff", "memory"])
def test_names_stay_text(tmp_path, command):
    report = record(tmp_path / "hostile", "hostile", "--name", "=1\x1b[2J")
    other = [report] if command == "diff" else ["--baseline", report]
    shown = {
        form: opscope(command, report, *other, "--format", form).stdout
        for form in ("text", "csv", "json", "html")
    }
    assert not set("".join(shown.values())) & set("\x1b\x07\x9b\u202e")
    assert "<img" not in shown["html"] and "<!--" not in shown["html"]
    assert "模型/слой" in json.dumps(json.loads(shown["json"]), ensure_ascii=False)
    rows = list(csv.reader(io.StringIO(shown["csv"])))
    assert len({len(row) for row in rows}) == 1
    assert not any(cell[:1] in tuple("=+@") for row in rows for cell in row)
