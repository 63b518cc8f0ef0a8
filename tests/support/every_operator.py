"""One node of each operator that XNNPACK takes, side by side."""

import numpy as np
from model_builder import Model

SHAPE = [1, 8, 8, 8]
UNARY = ["ELU", "HARD_SWISH", "LOGISTIC", "RELU", "RELU6", "RELU_N1_TO_1", "TANH"]
FLOAT_UNARY = ["ABS", "CEIL", "COS", "EXP", "FLOOR", "LOG"]
FLOAT_UNARY += ["NEG", "ROUND", "RSQRT", "SIN", "SQRT", "SQUARE"]
BINARY = ["ADD", "MAXIMUM", "MINIMUM", "MUL", "SQUARED_DIFFERENCE", "SUB"]
POOL = {"filterWidth": 2, "filterHeight": 2, "strideW": 1, "strideH": 1}
STRIDES = {"strideW": 1, "strideH": 1}


def every_operator(dtype):
    """`dtype` is "float32" or "int8"; some operators have only the first."""
    m = Model()
    g = m.main
    is_float = dtype == "float32"
    scale = None if is_float else 0.05
    x, y = (g.input(SHAPE, dtype, scale=scale) for _ in range(2))

    def ints(*values):
        return g.constant(values, "int32")

    def weights(*shape):
        return g.constant(np.ones(shape), dtype, scale)

    def bias():
        return g.constant(np.ones(8), *([] if is_float else ["int32", scale * scale]))

    scales = {} if is_float else {"LOGISTIC": 1 / 256, "TANH": 1 / 128}
    for kind in UNARY + FLOAT_UNARY * is_float:
        output = g.op(kind, x, scale=scales.get(kind, 0.05))
        if kind == "LOGISTIC" and not is_float:
            g.graph.tensors[output].quantization.zeroPoint = [-128]
    for kind in BINARY + ["DIV"] * is_float:
        g.op(kind, x, y)
    g.op("LEAKY_RELU", x, options="LeakyRelu", alpha=0.5)
    g.op("CONV_2D", x, weights(8, 3, 3, 8), bias(), options="Conv2D", **STRIDES)
    depthwise = {"options": "DepthwiseConv2D", "depthMultiplier": 1, **STRIDES}
    g.op("DEPTHWISE_CONV_2D", x, weights(1, 3, 3, 8), bias(), **depthwise)
    transposed = {"options": "TransposeConv", "shape": SHAPE, "dtype": dtype, **STRIDES}
    g.op("TRANSPOSE_CONV", ints(*SHAPE), weights(8, 3, 3, 8), x, **transposed)
    dense = {"options": "FullyConnected", "shape": [64, 8]}
    g.op("FULLY_CONNECTED", x, weights(8, 8), bias(), **dense)
    g.op("MAX_POOL_2D", x, options="Pool2D", **POOL)
    g.op("AVERAGE_POOL_2D", x, options="Pool2D", **POOL)
    for kind in ["MEAN"] + ["SUM", "REDUCE_MAX", "REDUCE_MIN"] * is_float:
        g.op(kind, x, ints(1, 2), shape=[1, 1, 1, 8], options="Reducer", keepDims=True)
    g.op("CONCATENATION", x, y, shape=[1, 8, 8, 16], options="Concatenation", axis=3)
    g.op("PAD", x, ints([0, 0], [1, 1], [1, 1], [0, 0]), shape=[1, 10, 10, 8])
    g.op("RESHAPE", x, ints(64, 8), shape=[64, 8])
    g.op("SLICE", x, ints(0, 0, 0, 0), ints(1, 4, 4, 8), shape=[1, 4, 4, 8])
    ends = ints(0, 0, 0, 0), ints(1, 4, 4, 8), ints(1, 1, 1, 1)
    g.op("STRIDED_SLICE", x, *ends, shape=[1, 4, 4, 8], options="StridedSlice")
    g.op("TRANSPOSE", x, ints(0, 2, 1, 3))
    g.op("EXPAND_DIMS", x, ints(0), shape=[1, *SHAPE])
    g.op("RESIZE_BILINEAR", x, ints(4, 4), shape=[1, 4, 4, 8], options="ResizeBilinear")
    g.op("DEPTH_TO_SPACE", x, shape=[1, 16, 16, 2], options="DepthToSpace", blockSize=2)
    g.op("SPACE_TO_DEPTH", x, shape=[1, 4, 4, 32], options="SpaceToDepth", blockSize=2)
    if is_float:
        g.op("PRELU", x, weights(8))
        g.op("SOFTMAX", x, options="Softmax", beta=1.0)
        g.op("BATCH_MATMUL", x, y, options="BatchMatMul")
        for approximate in (False, True):
            g.op("GELU", x, options="Gelu", approximate=approximate)
        squares = g.op("MUL", y, y)
        for kind, value in ("SUM", squares), ("MEAN", g.op("SQUARE", y)):
            g.op(kind, value, ints(3), shape=[1, 8, 8], options="Reducer")
    else:
        g.op("MUL", g.op("ADD", x, weights(1)), weights(1))
        g.op("QUANTIZE", g.op("DEQUANTIZE", y, dtype="float32"), dtype="int8")
    used = {tensor for node in g.graph.operators for tensor in node.inputs}
    outputs = [node.outputs[0] for node in g.graph.operators]
    g.returns(*(tensor for tensor in outputs if tensor not in used))
    return m
