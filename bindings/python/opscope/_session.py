"""Runs a model for the command. cli/python_session.cc makes the requests."""

import itertools
import math
import os
from typing import Any

import numpy as np

from ._interpreter import VERSION as VERSION
from ._interpreter import runtime


def _unpack_strings(data: bytes) -> list[bytes]:
    """TFLite's layout: a count, each string's offset, the end, then the text."""
    count = int(np.frombuffer(data, np.int32, 1)[0])
    offsets = np.frombuffer(data, np.int32, count + 1, offset=4)
    return [data[start:end] for start, end in itertools.pairwise(offsets)]


class Session:
    """It goes below the public class, whose signature runners allocate, copy and run
    in one call."""

    def __init__(self, data: Any, threads: int, has_xnnpack: bool) -> None:
        kinds = runtime.OpResolverType
        self._interpreter = runtime.Interpreter(
            model_path=os.fsdecode(bytes(data)),
            num_threads=threads,
            experimental_op_resolver_type=(
                kinds.AUTO if has_xnnpack else kinds.BUILTIN_WITHOUT_DEFAULT_DELEGATES
            ),
        )
        self._native = self._interpreter._interpreter
        self._subgraph = 0
        self._inputs = [
            (self._native.TensorName(tensor, 0), tensor)
            for tensor in map(int, self._native.InputIndices())
        ]

    def apply(self, delegate: int) -> None:
        self._native.ModifyGraphWithDelegate(delegate)

    def select(self, key: str) -> None:
        self._subgraph = self._native.GetSubgraphIndexFromSignature(key)
        self._inputs = list(self._native.GetSignatureDefs()[key]["inputs"].items())

    def describe_inputs(self) -> list[dict[str, Any]]:
        described = []
        for name, tensor in self._inputs:
            kind, shape = self._type_and_shape(tensor)
            described.append(
                {
                    "name": name,
                    "type": "string" if kind.kind == "S" else kind.name,
                    "shape": shape,
                    "bytes": math.prod(shape) * kind.itemsize,
                }
            )
        return described

    def resize(self, position: int, shape: list[int]) -> None:
        tensor, sizes = self._inputs[position][1], np.array(shape, np.int32)
        self._native.ResizeInputTensor(tensor, sizes, False, self._subgraph)

    def allocate(self) -> None:
        # Given a subgraph, 2.14 does not apply XNNPACK.
        self._native.AllocateTensors(*[self._subgraph] if self._subgraph else [])

    def set_input(self, position: int, data: Any) -> None:
        tensor = self._inputs[position][1]
        kind, shape = self._type_and_shape(tensor)
        if kind.kind == "S":
            values = np.array(_unpack_strings(bytes(data)), object)
        else:
            values = np.frombuffer(data, kind)
        self._native.SetTensor(tensor, values.reshape(shape), self._subgraph)

    def invoke(self) -> None:
        self._native.Invoke(self._subgraph)

    def _type_and_shape(self, tensor: int) -> tuple[np.dtype[Any], list[int]]:
        return (
            np.dtype(self._native.TensorType(tensor, self._subgraph)),
            self._native.TensorSize(tensor, self._subgraph).tolist(),
        )
