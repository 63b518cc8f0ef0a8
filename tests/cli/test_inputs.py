"""What `profile` feeds a model."""

import zipfile

import numpy as np
import pytest
from model_builder import Model
from programs import FACE, LITERT, RUNTIMES, error_of, model, opscope, profile


def iterations(*arguments):
    entry = profile(model("loop"), "--delegate", "none", *arguments, runs=1)
    return entry["nodes"][-1]["count"]


def test_random_inputs_follow_the_seed():
    counts = [iterations("--seed", seed) for seed in range(8)]
    assert len(set(counts)) > 1
    assert counts == [iterations("--seed", seed) for seed in range(8)]


def test_inputs_come_from_raw_and_npy_files(tmp_path):
    raw, npy = tmp_path / "n = 17.bin", tmp_path / "число.npy"
    raw.write_bytes(np.int32(17).tobytes())
    assert iterations("--input", raw) == 17
    for dtype in ("<i4", ">i4"):
        np.save(npy, np.array(23, dtype=dtype))
        assert iterations("--input", f"n={npy}") == 23
    np.save(tmp_path / "x.npy", np.ones((5, 8), np.float32, order="F"))
    entry = profile(model("mixed"), "--input", f"0={tmp_path}/x.npy")
    assert entry["plans"][0]["input_shapes"] == [[5, 8]]


def test_an_input_takes_a_constant_or_a_range():
    assert iterations("--values", "n=12") == 12
    counts = {iterations("--values=20:21", "--seed", seed) for seed in range(8)}
    assert counts == {20, 21}
    for text, cause in [
        ("1.5", "int32, which does not hold 1.5"),
        ("0:1e10", "does not hold"),
        *((text, "give a number") for text in ("2:1", "1:", "nan", "one")),
    ]:
        assert cause in error_of("profile", model("loop"), "--values", f"n={text}")


def test_an_array_may_be_flat_or_unbatched_but_not_in_another_order(tmp_path):
    path = tmp_path / "image.npy"
    for shape in (128, 128, 3), (128 * 128 * 3,):
        np.save(path, np.ones(shape, np.float32))
        assert profile(FACE, "--input", path, runs=1)["inferences"]["count"] == 1
    np.save(path, np.ones((3, 128, 128), np.float32))
    error = error_of("profile", FACE, "--input", path)
    assert "shape 3x128x128" in error and "is 1x128x128x3" in error


def test_a_string_input_is_filled():
    assert profile(model("strings"))["inferences"]["failed"] == 0


def two_inputs(folder):
    m = Model()
    g = m.main
    g.returns(*(g.op("ABS", g.input([1, 4], name=name)) for name in ("left", "右")))
    return m.save(folder / "two.tflite")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_gives_its_arrays_by_name_or_in_order(tmp_path, save):
    path, arrays = two_inputs(tmp_path), tmp_path / "inputs.npz"
    two, three = np.ones((2, 4), np.float32), np.ones((3, 4), np.float32)

    def rows(value=arrays):
        (workload,) = profile(path, "--input", value)["workloads"]
        return [shape[0] for shape in workload["input_shapes"]]

    save(arrays, **{"右": two, "left": three})
    assert (rows(), rows(f"右={arrays}")) == ([3, 2], [1, 2])
    save(arrays, two, three)
    assert rows() == [2, 3]
    save(arrays, anything=three)
    assert rows(f"1={arrays}") == [1, 3]
    assert "It has: left, 右" in error_of("profile", path, "--input", arrays)
    save(arrays, n=np.int32(17))
    assert iterations("--input", arrays) == 17


def test_a_bad_npz_names_its_cause(tmp_path):
    path, arrays = two_inputs(tmp_path), tmp_path / "inputs.npz"

    def error():
        return error_of("profile", path, "--input", arrays)

    np.savez(arrays, left=np.ones((1, 4)))
    assert "left in" in error() and "holds float64" in error()
    np.savez_compressed(arrays, left=np.arange(400, dtype=np.float32).reshape(-1, 4))
    whole = arrays.read_bytes()
    for damaged in whole[:-30], whole[:200] + b"??" + whole[202:]:
        arrays.write_bytes(damaged)
        assert "damaged or cut short" in error()
    size = whole.rindex(b"PK\1\2") + 24
    arrays.write_bytes(whole[:size] + b"\xff" * 4 + whole[size + 4 :])
    assert "more than the limit" in error()
    np.savez(arrays)
    assert "holds no array" in error()
    with zipfile.ZipFile(arrays, "w") as archive:
        archive.writestr("notes.txt", "text")
    assert "is not an array" in error()


def table(g, rows=2):
    return g.constant(np.ones((rows, 3)))


def ids(g, *shape, dtype="int32"):
    return g.input(shape, dtype)


def lookup_behind_a_reshape(g):
    flat = g.op(
        "RESHAPE", ids(g, 4, 8, dtype="int64"), g.constant([32], "int32"), shape=[32]
    )
    return g.op(
        "EMBEDDING_LOOKUP",
        g.op("CAST", flat, dtype="int32"),
        table(g),
        shape=[32, 3],
        dtype="float32",
    )


def positive(g):
    output = g.tensor([64], "int8", scale=0.1)
    (tensor,) = g.node("RSQRT", [g.input([64], "int8", scale=0.1)], [output])
    g.graph.tensors[g.graph.inputs[0]].quantization.zeroPoint = [100]
    return tensor


# Each fails with integers from 1 to 3, or with any bytes.
PICKY = {
    "gather": lambda g: g.op(
        "GATHER", table(g), ids(g, 32), shape=[32, 3], options="Gather"
    ),
    "last_axis": lambda g: g.op(
        "GATHER", table(g, 50), ids(g, 32), shape=[50, 32], options="Gather", axis=-1
    ),
    "gather_nd": lambda g: g.op("GATHER_ND", table(g), ids(g, 32, 2), shape=[32]),
    "lookup": lookup_behind_a_reshape,
    "segments": lambda g: g.op("SEGMENT_SUM", table(g, 32), ids(g, 32), shape=[1, 3]),
    "reshape": lambda g: g.op("RESHAPE", g.input([35]), ids(g, 2), shape=[5, 7]),
    "unknown_shape": lambda g: g.op("RESHAPE", g.input([35]), ids(g, 2), shape=[1, 1]),
    "positive": positive,
}


@pytest.mark.parametrize("name", PICKY)
def test_random_inputs_stay_in_what_the_graph_allows(tmp_path, name):
    m = Model()
    m.main.returns(m.main.op("ABS", m.main.input([1])))
    m.signature("easy", m.main)
    g = m.subgraph()
    g.returns(PICKY[name](g))
    m.signature("picky", g)
    path = m.save(tmp_path / "picky.tflite")
    for runtime in [RUNTIMES["2.21"]] + [LITERT] * (name == "gather"):
        entry = profile(path, "--delegate=none", "--runtime", runtime)
        assert (entry["inferences"]["count"], entry["inferences"]["failed"]) == (12, 0)
    unaware = [
        "--signature=picky",
        "--delegate=none",
        f"--values={len(g.graph.inputs) - 1}=1:3",
    ]
    assert opscope("profile", path, *unaware, status=2).stderr
