"""Holds the table of XNNPACK's kernels to what a runtime emits."""

import re

from programs import SOURCE

HALF = "--delegate-option=fp16=true"
# By the form of every_operator's model.
OPTIONS = {"float32": [], "int8": ["--delegate-option=int8=true"], "half": [HALF]}
TABLE = (SOURCE / "analysis/attribution/xnnpack_kernels.cc").read_text()
KNOWN_KERNELS = set(re.findall(r'{"([^"]+)", k', TABLE))


# What a kernel's name starts with, where that is not its operator's first letters.
OTHER_NAMES = {
    "AVERAGE_POOL_2D": "Average",
    "CONCATENATION": "Copy",
    "DEPTHWISE_CONV_2D": "Convolution",
    **dict.fromkeys(["DEQUANTIZE", "QUANTIZE"], ("Convert", "Copy")),
    "FULLY_CONNECTED": ("Convolution", "Static Reshape"),
    "GELU": ("GELU", "ApproxGELU"),
    "LOGISTIC": "Sigmoid",
    "MEAN": ("Mean", "Global Average"),
    "PAD": "Constant Pad",
    "RESHAPE": ("Copy", "Static Reshape"),
    "ROUND": "Bank",
    "RSQRT": "Reciprocal",
    "SQRT": "Square Root",
    "STRIDED_SLICE": "Slice",
    "SUM": ("Sum", "Global Sum", "Normalize"),
    "TRANSPOSE_CONV": "Deconvolution",
    **dict.fromkeys(["RELU", "RELU6", "RELU_N1_TO_1"], "Clamp"),
}


def family(kernel):
    """Fusing a PAD can turn one form of convolution into the other."""
    return kernel["name"].split(" (")[0].replace("Fully Connected", "Convolution")


def assert_kernels_are_known(entry, is_half):
    """`entry` is the profile of a model from every_operator."""
    kernels = [k for partition in entry["partitions"] for k in partition["kernels"]]
    assert len(kernels) > 20
    assert any("F16" in kernel["name"] for kernel in kernels) == is_half
    for kernel in kernels:
        assert kernel["name"].split(" (")[0] in KNOWN_KERNELS
        if family(kernel) == "Invalid Unary Op":
            continue  # A table, which may stand for either of two nodes.
        if is_half and not kernel["nodes"]:
            continue  # XNNPACK adds conversions, and may reorder parallel nodes.
        kind = entry["nodes"][kernel["nodes"][0]]["type"]
        if family(kernel).endswith("Elementwise"):  # As 2.19 calls them all.
            is_binary = len(entry["nodes"][kernel["nodes"][0]]["input_shapes"]) == 2
            assert family(kernel).startswith("Binary" if is_binary else "Unary"), kind
        elif kind in OTHER_NAMES:
            assert family(kernel).startswith(OTHER_NAMES[kind]), kind
        else:
            assert family(kernel).upper().startswith(kind[:3]), kind
