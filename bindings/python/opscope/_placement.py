"""Where each of a model's nodes runs."""

import ctypes
from dataclasses import dataclass, field

from ._native import Handle, decode, library


@dataclass(frozen=True)
class NodePlacement:
    subgraph: int
    index: int
    type: str
    # Both are None on the CPU.
    delegate: str | None
    partition: str | None


@dataclass(frozen=True)
class Placement:
    # The app expected a delegate, and no node runs on it.
    is_fallback: bool
    nodes: list[NodePlacement] = field(repr=False)


class _Node(ctypes.Structure):
    _fields_ = (
        ("subgraph", ctypes.c_int32),
        ("index", ctypes.c_int32),
        ("type", ctypes.c_char_p),
        ("delegate", ctypes.c_char_p),
        ("partition", ctypes.c_char_p),
    )


def read_placement(pointer: int | None) -> Placement | None:
    """Takes ownership."""
    if pointer is None:
        return None
    handle = Handle(pointer, library.OpscopePlacementDelete)
    nodes = (
        _Node.from_address(library.OpscopePlacementGetNode(handle, index))
        for index in range(library.OpscopePlacementGetNodeCount(handle))
    )
    return Placement(
        bool(library.OpscopePlacementIsFallback(handle)),
        [
            NodePlacement(
                node.subgraph,
                node.index,
                decode(node.type),
                node.delegate and decode(node.delegate),
                node.partition and decode(node.partition),
            )
            for node in nodes
        ],
    )
