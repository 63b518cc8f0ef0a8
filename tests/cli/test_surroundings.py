"""Paths and locales as users have them."""

import os
import shutil

import numpy as np
import pytest
from programs import as_json, model, opscope, run

# A decimal comma, and a capital I whose small letter is not i.
TURKISH = "tr_TR.UTF-8"


@pytest.fixture(scope="module")
def turkish(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    run("localedef", "-i", "tr_TR", "-f", "UTF-8", folder / TURKISH)
    env = {"LOCPATH": str(folder), "LC_ALL": TURKISH}
    assert run("locale", "decimal_point", env=env).stdout == ",\n"
    return env


@pytest.mark.parametrize("name", ["my model's (1)", "模型 ملف 🙂", "-a=b,c%s{}"])
def test_any_path_works_in_every_command(tmp_path, name):
    folder = tmp_path / name
    folder.mkdir()
    path = shutil.copy(model("three"), folder / f"{name}.tflite")
    np.save(folder / "x.npy", np.ones([1, 4], np.float32))
    report = folder / f"{name}.opscope"
    opscope("profile", path, "--runs=30", "--input", f"x={folder}/x.npy", "-o", report)
    assert as_json("report", folder)["models"][0]["name"] == name
    assert name in opscope("memory", report).stdout
    assert name in opscope("diff", report, report).stdout
    opscope("trace", folder, "-o", folder / f"{name}.pftrace")
    assert (folder / f"{name}.pftrace").stat().st_size > 0


def test_a_path_that_is_not_utf_8_still_gives_valid_json(tmp_path):
    path = shutil.copy(model("three"), tmp_path / os.fsdecode(b"caf\xe9.tflite"))
    output = as_json("profile", path, "--runs=5", errors="backslashreplace")
    assert output["models"][0]["name"] == "caf\ufffd"


@pytest.mark.parametrize("form", ["text", "json", "csv", "html"])
def test_the_locale_changes_no_output(tmp_path, turkish, form):
    report = tmp_path / "模型.opscope"
    opscope("profile", model("mixed"), "--time-limit=0.1", "-o", report, env=turkish)
    outputs = {
        opscope("report", report, "--format", form, env=env).stdout
        for env in (turkish, {"LC_ALL": "C"}, {"LC_ALL": "no_such.locale"})
    }
    assert len(outputs) == 1
