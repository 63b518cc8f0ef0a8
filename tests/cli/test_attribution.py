"""Holds the nodes of XNNPACK's kernels to truths that are found another way."""

import itertools

import pytest
from every_operator import every_operator
from kernel_names import HALF, OPTIONS, assert_kernels_are_known, family
from model_builder import Model
from programs import LITERT, RUNTIMES, error_of, model, profile
from random_models import random_model

REAL = [
    "face_detection_short_range",
    "face_detection_full_range",
    "face_detection_full_range_sparse",
    "hand_landmark_lite",
    "hand_landmark_full",
]
BITS = 9


def kernels_of(path, version, *options, runs=1):
    entry = profile(
        path, "--runtime", RUNTIMES.get(version, LITERT), *options, runs=runs
    )
    return entry, [k for partition in entry["partitions"] for k in partition["kernels"]]


def mark(m):
    """Makes each node spell its index after itself, in FLOORs and CEILs."""
    g = m.main
    nodes, g.graph.operators = g.graph.operators, []
    for index, node in enumerate(nodes):
        g.graph.operators.append(node)
        if m.kinds[node.opcodeIndex] in ("DEQUANTIZE", "DENSIFY"):
            continue
        (output,) = node.outputs
        chain = g.like(*[output] * BITS) + [output]
        node.outputs = chain[:1]
        for bit in range(BITS):
            g.node(
                "CEIL" if index >> bit & 1 else "FLOOR", [chain[bit]], [chain[bit + 1]]
            )
    return m


def read_marks(kernels):
    """(node, family) for each kernel of a marked model, in the order they ran."""
    truth, own, bits = [], [], []
    for kernel in kernels:
        if family(kernel) not in ("Floor", "Ceiling"):
            own.append(family(kernel))
            continue
        bits.append(family(kernel) == "Ceiling")
        if len(bits) == BITS:
            node = sum(bit << place for place, bit in enumerate(bits))
            truth += [(node, name) for name in own]
            own, bits = [], []
    return truth


def assert_agrees_with_marks(kernels, marked, version):
    truth = iter(read_marks(kernels_of(marked, version)[1]))
    for kernel in kernels:
        if kernel["nodes"]:
            assert kernel["attribution"] == "inferred"
            # Each search goes on from the last, so the order is checked too.
            assert (kernel["nodes"][0], family(kernel)) in truth, kernel


@pytest.mark.parametrize("name", REAL)
def test_real_models_are_attributed_and_right(tmp_path, name):
    marked = mark(Model.load(model(name))).save(tmp_path / "marked.tflite")
    for version in RUNTIMES:
        _, kernels = kernels_of(model(name), version, runs=5)
        attributed = sum(kernel["total_ns"] for kernel in kernels if kernel["nodes"])
        assert attributed >= 0.9 * sum(kernel["total_ns"] for kernel in kernels)
        assert_agrees_with_marks(kernels, marked, version)


# TFLite 2.21 cannot run the other two, with or without opscope.
@pytest.mark.parametrize("seed", sorted(set(range(26)) - {12, 24}))
def test_unseen_models_are_right_and_the_heavy_layer_is_found(tmp_path, seed):
    path = random_model(seed).save(tmp_path / "random.tflite")
    marked = mark(random_model(seed)).save(tmp_path / "marked.tflite")
    for version in RUNTIMES:
        entry, kernels = kernels_of(path, version, runs=9)
        assert_agrees_with_marks(kernels, marked, version)
        slowest = max(kernels, key=lambda kernel: kernel["p50_ns"])
        assert entry["nodes"][slowest["nodes"][0]]["name"] == "heavy"


# 2.16 crashes on int8.
@pytest.mark.parametrize(
    "form, version",
    [
        *itertools.product(["float32"], [*RUNTIMES, "litert"]),
        *itertools.product(["int8"], ["2.12", "2.18", "2.21", "litert"]),
        *itertools.product(["half"], ["2.21", "litert"]),
    ],
)
def test_every_operators_kernel_is_known_and_finds_its_node(tmp_path, form, version):
    path = every_operator("int8" if form == "int8" else "float32").save(
        tmp_path / "every.tflite"
    )
    entry, _ = kernels_of(path, version, *OPTIONS[form])
    assert_kernels_are_known(entry, is_half=form == "half")


@pytest.mark.parametrize(
    "name, version",
    [
        (REAL[0], "2.21"),
        (REAL[3], "2.21"),
        ("transformer", "2.21"),
        (REAL[0], "litert"),
    ],
)
def test_half_precision_is_attributed_like_single(name, version):
    def nodes_of(kernels):
        return {k["nodes"][0]: family(k) for k in kernels if k["nodes"]}

    _, half = kernels_of(model(name), version, HALF)
    assert any("F16" in kernel["name"] for kernel in half)
    assert {family(kernel) for kernel in half if not kernel["nodes"]} == {"Convert"}
    assert (
        nodes_of(half).items() <= nodes_of(kernels_of(model(name), version)[1]).items()
    )


def test_an_option_that_no_delegate_takes_is_an_error():
    for options in ["--delegate-option=speed=high"], ["--delegate=none", HALF]:
        assert "no delegate takes it" in error_of("profile", model("three"), *options)


def test_a_fused_kernel_names_all_its_nodes():
    def groups(name, version):
        entry, kernels = kernels_of(model(name), version)
        types = [node["type"] for node in entry["nodes"]]
        return [[types[node] for node in kernel["nodes"] or []] for kernel in kernels]

    assert groups(REAL[0], "2.18").count(["ADD", "RELU"]) == 16
    assert groups(REAL[0], "2.21").count(["RELU"]) == 16
    assert groups(REAL[2], "2.21").count(["DEPTHWISE_CONV_2D", "PAD"]) == 42
    # An ADD with an activation is two kernels here.
    assert groups(REAL[2], "2.21").count(["ADD"]) == 19 + 16
