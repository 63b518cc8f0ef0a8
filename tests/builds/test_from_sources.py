"""Builds that start from a copy of the sources, as a user's do."""

import os
import re
import shutil
import sys

import pytest
from programs import CONSUMER, DEPS, FACE, SOURCE, run

JOBS = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count())}
APP = f"""
import opscope
interpreter = opscope.Interpreter(model_path={str(FACE)!r})
interpreter.allocate_tensors()
interpreter.invoke()
print(interpreter.monitor.report().models[0].inferences.count + 1)
"""


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree, as a repository."""
    root = tmp_path_factory.mktemp("clone")
    names = run("git", "ls-files", "-zco", "--exclude-standard", cwd=SOURCE).stdout
    for name in names.split("\0"):
        if (SOURCE / name).is_file():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, root / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (
        ["init", "-b", "main"],
        ["add", "."],
        [*author, "commit", "-m", "Copy"],
    ):
        run("git", *command, cwd=root)
    return root


def check_installation(folder, *source, **options):
    run(sys.executable, "-m", "venv", folder / "venv")
    programs = folder / "venv/bin"
    run(
        programs / "pip",
        "install",
        "ai-edge-litert==2.4.1",
        "numpy==2.4.6",
        *source,
        timeout=1800,
        **options,
    )
    assert run(programs / "python", "-c", APP, cwd=folder).stdout == "2\n"
    table = run(programs / "opscope", "profile", FACE, cwd="/").stdout
    assert "XNNPACK" in table and "2.4.1" in table


@pytest.fixture(scope="module")
def cached(tmp_path_factory):
    """Lets pip's builds of the same sources share their compiling."""
    root = tmp_path_factory.mktemp("pip")
    return {
        **JOBS,
        "TMPDIR": str(root),
        "SKBUILD_BUILD_DIR": "build-wheel",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_DIR": str(root / "ccache"),
        "CCACHE_BASEDIR": str(root.parent),
    }


@pytest.mark.parametrize("source", [".", "git+file://{}"])
def test_pip_installs_from_sources(clone, cached, tmp_path, source):
    checkout = shutil.copytree(clone, tmp_path / "checkout")
    check_installation(tmp_path, source.format(clone), cwd=checkout, env=cached)


def test_pip_builds_a_typed_wheel_that_works(clone, cached, tmp_path):
    checkout = shutil.copytree(clone, tmp_path / "checkout")
    pip = [sys.executable, "-m", "pip"]
    run(*pip, "wheel", checkout, cwd=tmp_path, env=cached, timeout=1800)
    (wheel,) = tmp_path.glob("opscope-*-py3-none-*.whl")
    check_installation(tmp_path, wheel)

    # It needs nothing of this machine but its C and C++ runtimes.
    (package,) = tmp_path.glob("venv/lib/*/site-packages/opscope")
    for binary in [*package.glob("lib/*"), package / "bin/opscope"]:
        for name, path in re.findall(r"(\S+) => (\S+)", run("ldd", binary).stdout):
            assert path.startswith(str(package)) or re.match(
                r"lib(c|m|gcc_s|stdc\+\+)\.", name
            )

    (tmp_path / "app.py").write_text(APP + "opscope.Monitor('m', level='all')")
    python = f"--python-executable={tmp_path}/venv/bin/python"
    checked = run(DEPS / "venv/bin/mypy", python, "app.py", cwd=tmp_path, status=1)
    assert '"level"' in checked.stdout and "Found 1 error" in checked.stdout


def test_fetch_content_gives_both_libraries(clone, tmp_path):
    (tmp_path / "main.cc").write_text(CONSUMER)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(app CXX)
        include(FetchContent)
        FetchContent_Declare(opscope GIT_REPOSITORY file://{clone} GIT_TAG main)
        FetchContent_MakeAvailable(opscope)
        foreach(library opscope opscope_static)
          add_executable(with_${{library}} main.cc)
          target_link_libraries(with_${{library}} opscope::${{library}})
        endforeach()
    """)
    run("cmake", "-GNinja", "-B", "out", cwd=tmp_path)
    run("cmake", "--build", "out", cwd=tmp_path, env=JOBS)
    run(tmp_path / "out/with_opscope")
    run(tmp_path / "out/with_opscope_static")


def test_bazel_builds_tests_and_enforces_the_layering(clone, tmp_path):
    root = shutil.copytree(clone, tmp_path / "workspace")

    def bazel(command, *arguments, **options):
        start = [DEPS / "bazel/bin/bazel", "--batch", f"--output_base={tmp_path}/out"]
        env = {"JAVA_HOME": str(DEPS / "bazel/lib/jvm")}
        return run(
            *start,
            command,
            "--config=system",
            *arguments,
            cwd=root,
            env=env,
            timeout=1800,
            **options,
        )

    assert "1 test passes" in bazel("test", "//...").stdout
    (programs,) = tmp_path.glob("out/execroot/*/bazel-out/*-fastbuild/bin")
    runtime = DEPS / "runtimes/2.21/libjnitensorflowlite.so"
    assert (
        "XNNPACK"
        in run(
            programs / "cli/opscope", "profile", FACE, "--runs=5", "--runtime", runtime
        ).stdout
    )
    assert "tflite_plugin_create" in run("nm", "-D", programs / "libopscope.so").stdout
    with (root / "report/BUILD").open("a") as rules:
        rules.write('cc_library(name = "upwards", deps = ["//client"])\n')
    assert "not visible" in bazel("build", "//report:upwards", status=1).stderr
