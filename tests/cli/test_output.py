"""What -o writes, and what it refuses to replace."""

import os
import shutil

import numpy as np
import pytest
from programs import error_of, model, opscope, record

PROFILE = ["profile", model("three"), "--runs", 4]


def test_only_an_empty_file_or_its_own_kind_is_replaced(tmp_path):
    report, trace = record(tmp_path / "report", "three"), tmp_path / "trace"
    commands = {report: PROFILE, trace: ["trace", report]}
    trace.touch()
    np.save(tmp_path / "x.npy", np.ones(4, np.float32))
    (tmp_path / "link").symlink_to(shutil.copy(model("mixed"), tmp_path / "m.tflite"))
    (tmp_path / "notes.html").write_text("<!DOCTYPE html><title>Mine</title>")
    (tmp_path / "settings.json").write_text('{\n  "schema_version": 1\n}')
    for path, command in commands.items():
        for _ in range(2):
            opscope(*command, "-o", path)
        opscope(*command, "-o", os.devnull)
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for own, command in commands.items():
        for path in files.keys() - {own}:
            assert f"{path} would overwrite" in error_of(*command, "-o", path)
    assert files == {path: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    "form, name, start",
    [
        ("html", "page.html", "<!DOCTYPE html>"),
        ("html", "PAGE.HTM", "<!DOCTYPE html>"),
        ("json", "a.json", '{\n  "schema_version"'),
        ("model-explorer", "a.json", '{\n  "subgraph0"'),
        ("csv", "a.csv", "model,"),
        ("text", "a.txt", "three\n"),
    ],
)
def test_a_name_with_a_formats_extension_gets_that_format(tmp_path, form, name, start):
    for _ in range(2):
        assert opscope(*PROFILE, "--format", form, "-o", tmp_path / name).stdout == ""
        assert (tmp_path / name).read_text().startswith(start)


def test_the_text_is_still_printed_beside_a_page(tmp_path):
    assert "Latency of 4" in opscope(*PROFILE, "-o", tmp_path / "page.html").stdout
    assert (tmp_path / "page.html").read_text().startswith("<!DOCTYPE html>")
