"""LiteRT's CompiledModel, from C and from the command."""

import numpy as np
import pytest
from programs import (
    BUILD,
    DEPS,
    FACE,
    LITERT_LIBRARIES,
    SOURCE,
    as_json,
    error_of,
    model,
    profile,
    run,
)


@pytest.fixture(params=LITERT_LIBRARIES)
def version(request):
    return request.param


@pytest.fixture
def on(version):
    return ["--runtime", LITERT_LIBRARIES[version]]


def test_a_c_app_gets_identical_outputs_and_no_gpu(version, tmp_path):
    library = LITERT_LIBRARIES[version]
    run(
        "cc",
        "-std=c99",
        "-Wall",
        "-Werror",
        f"-I{BUILD}/include",
        "-o",
        tmp_path / "app",
        SOURCE / "tests/bindings/compiled_model_app.c",
        library,
        f"-L{BUILD}/lib",
        "-lopscope",
        f"-Wl,-rpath,{BUILD}/lib:{library.parent}",
    )
    output = run("./app", FACE, "face.opscope", cwd=tmp_path).stdout
    assert "identical" in output and "only on the CPU" in output
    (entry,) = as_json("report", tmp_path / "face.opscope")["models"]
    assert entry["inferences"]["timed"] == entry["partitions"][0]["count"] == 5
    assert entry["partitions"][0]["kernels"] and entry["blind_spots"]


def test_the_command_profiles_kernels_and_cpu_nodes(on, version):
    entry = profile(FACE, *on, "--threads", 2)
    assert entry["runtime_version"] == version and entry["losses"] == {}
    (partition,) = entry["partitions"]
    tied = sum(kernel["total_ns"] for kernel in partition["kernels"] if kernel["nodes"])
    assert tied > 0.9 * sum(kernel["total_ns"] for kernel in partition["kernels"]) > 0
    entry = profile(FACE, *on, "--delegate", "none")
    assert not entry["partitions"] and {node["count"] for node in entry["nodes"]} == {6}


def test_signatures_shapes_and_files_work(on, tmp_path):
    entry = profile(
        model("signatures"), *on, "--signature", "long", "--delegate", "none"
    )
    assert [node["count"] for node in entry["nodes"]] == [0, 6, 6, 6, 6, 6]
    (plan,) = profile(model("three"), *on, "--shape", "3x4")["plans"]
    assert plan["input_shapes"] == [[3, 4]]
    np.save(tmp_path / "x.npy", np.ones(4, np.float32))
    assert (
        profile(model("three"), *on, "--input", tmp_path / "x.npy")["inferences"][
            "count"
        ]
        == 6
    )


def test_an_endless_loop_is_cancelled(on):
    arguments = ["profile", model("endless_loop"), *on, "--time-limit", 0.3]
    assert "did not end" in run(BUILD / "bin/opscope", *arguments, status=2).stderr


def test_what_is_not_known_to_be_safe_is_refused(on, tmp_path):
    assert "only on the CPU" in error_of("profile", FACE, *on, "--delegate", "gpu")
    assert "the model has only" in error_of("profile", FACE, *on, "--signature", "x")
    later = """
    unsigned header[64] = {0x200c8}, *LiteRtStaticLinkedAcceleratorXnnpackDef = header;
    void LiteRtCreateCompiledModel(void) {}
    """
    run("cc", "-shared", "-fPIC", "-o", tmp_path / "later.so", "-xc", "-", input=later)
    assert "2.1.6 and 2.4.1" in error_of(
        "profile", FACE, "--runtime", tmp_path / "later.so"
    )


@pytest.mark.parametrize("older", ["2.1.4", "2.1.5"])
def test_versions_that_wrap_a_delegate_differently_are_refused(older):
    library = DEPS / f"litert-{older}/ai_edge_litert/libLiteRt.so"
    assert "2.1.6 and 2.4.1" in error_of("profile", FACE, "--runtime", library)
