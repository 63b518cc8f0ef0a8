import csv
import io
import json
import shutil

import pytest
from programs import BUILD, FACE, SOURCE, as_json, error_of, model, opscope, record, run


@pytest.fixture
def report(tmp_path):
    path = tmp_path / "mixed model.opscope"
    opscope("profile", model("mixed"), "--runs", 10, "-o", path)
    return path


@pytest.mark.parametrize("form", ["text", "json", "csv", "html"])
def test_report_shows_what_profile_showed(tmp_path, form):
    path = tmp_path / "face.opscope"
    shown = opscope("profile", FACE, "--runs", 5, "--format", form, "-o", path).stdout
    assert opscope("report", path, "--format", form).stdout == shown


def test_folders_merge_by_name_and_fingerprint(tmp_path, report):
    (tmp_path / "deeper").mkdir()
    second = record(tmp_path / "deeper/no extension", "mixed", runs=10)
    shutil.copy(report, tmp_path / "a copy counts once.opscope")
    other = ["--name", "mixed", "--runs", 4, "-o", tmp_path / "other.opscope"]
    opscope("profile", model("three"), *other)
    for stray in ("notes.txt", "._mixed.opscope", ".1-0.partial"):
        (tmp_path / stray).write_text("stray")
    entries = as_json("report", tmp_path, report)["models"]
    assert [(e["name"], e["inferences"]["count"]) for e in entries] == [
        ("mixed", 20),
        ("mixed", 4),
    ]
    assert entries[0]["inferences"]["total_ns"] == sum(
        as_json("report", path)["models"][0]["inferences"]["total_ns"]
        for path in (report, second)
    )
    assert entries[0]["partitions"][0]["kernels"][0]["count"] == 20


def test_bad_files_are_named_with_their_cause(tmp_path, report):
    good = report.read_bytes()
    bad = tmp_path / "bad.opscope"
    for content, cause in [
        (b"", "is empty"),
        (good[:-1], "cut short"),
        (good[:-9] + b"x" + good[-8:], "checksum"),
        (b"some other file", "not an opscope report"),
        (FACE.read_bytes(), "is a TFLite model"),
    ]:
        bad.write_bytes(content)
        for argument in (bad, tmp_path):
            message = error_of("report", argument)
            assert str(bad) in message and cause in message
    assert "No such file" in error_of("report", tmp_path / "absent")
    assert "not an opscope report" in error_of("report", "/dev/zero")
    (tmp_path / "empty").mkdir()
    assert "holds no opscope report" in error_of("report", tmp_path / "empty")


def test_csv_rows_add_up(report):
    text = opscope("report", report, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text)))

    def total(*kinds):
        return sum(int(row["total_ns"] or 0) for row in rows if row["kind"] in kinds)

    assert total("inference") == total("node", "partition", "remainder") > 0
    nodes = [row for row in rows if row["kind"] == "node"]
    assert [row["count"] for row in nodes] == ["", "", "10", ""]


def test_names_stay_text():
    def output(form):
        arguments = ["--name", "+1\x1b[2J", "--format", form]
        return opscope("profile", model("hostile"), *arguments).stdout

    for form in ("text", "csv", "json"):
        assert not set(output(form)) & set("\x1b\x07\x9b\u202e")
    rows = list(csv.reader(io.StringIO(output("csv"))))
    assert len({len(row) for row in rows}) == 1
    assert not any(cell[:1] in tuple("=+-@") for row in rows for cell in row)
    names = [node["name"] for node in json.loads(output("json"))["models"][0]["nodes"]]
    assert names[3:] == [
        'comma,"quote"\nnewline',
        "not utf-8 \ufffd\ufffd",
        "模型/слой",
    ]


def test_stock_flatbuffers_tools_read_a_report(tmp_path, report):
    schema = SOURCE / "report/report.fbs"
    run("flatc", "--json", "--strict-json", "-o", tmp_path, schema, "--", report)
    decoded = json.loads(report.with_suffix(".json").read_text())
    assert decoded["models"][0]["plans"][0]["inferences"] == 10


def test_the_c_example_writes_a_report(tmp_path):
    # Lets LeakSanitizer see that the runtime's one leak is in an initializer.
    env = {"ASAN_OPTIONS": "fast_unwind_on_malloc=0"}
    run(BUILD / "bin/monitor_model", FACE, tmp_path / "out", env=env)
    (entry,) = as_json("report", tmp_path / "out")["models"]
    assert entry["runtime_version"] == "2.21.0"
    assert {node["count"] for node in entry["nodes"]} == {20}
