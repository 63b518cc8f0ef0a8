"""The installed runtime's Interpreter, with a monitor."""

import importlib
import inspect
import os
from pathlib import Path
from typing import Any

from ._monitor import Delegate, Monitor
from ._native import begin_call, encode, end_call, find_runtime


def _import_runtime() -> tuple[Any, str]:
    found = find_runtime()
    if found is None:
        raise ImportError(
            "opscope.Interpreter needs a runtime: pip install ai-edge-litert"
        )
    module = importlib.import_module(found.name + ".interpreter")
    return module, importlib.import_module(found.name).__version__


runtime, VERSION = _import_runtime()
_Base: Any = runtime.Interpreter
_Runner: Any = runtime.SignatureRunner


class _MarkedRunner(_Runner):  # type: ignore[misc]
    """Marks each call, and so gives the report its signature's name."""

    def __call__(self, /, **inputs: Any) -> Any:
        begin_call(self._marked_monitor, self._marked_name)
        try:
            return super().__call__(**inputs)
        finally:
            end_call(self._marked_monitor)


class Interpreter(_Base):  # type: ignore[misc]
    """Takes the arguments of LiteRT's Interpreter, and `monitor`. Without that, it
    makes a monitor of its own, named after the model's file."""

    monitor: Monitor

    def __init__(
        self, *args: Any, monitor: Monitor | None = None, **kwargs: Any
    ) -> None:
        arguments = inspect.signature(_Base).bind(*args, **kwargs).arguments
        path = os.fsdecode(arguments.get("model_path") or "")
        self.monitor = monitor or Monitor(Path(path).stem or "model")
        arguments["experimental_delegates"] = [
            Delegate(self.monitor, VERSION),
            *(arguments.get("experimental_delegates") or ()),
        ]
        with self.monitor.phase("creation"):
            super().__init__(**arguments)
        self._marked_monitor = self.monitor._handle.pointer
        self._marked_name = next(
            (
                encode(key)
                for key in self.get_signature_list()
                if self._interpreter.GetSubgraphIndexFromSignature(key) == 0
            ),
            b"",
        )

    def get_signature_runner(self, signature_key: str | None = None) -> Any:
        runner = super().get_signature_runner(signature_key)
        runner.__class__ = _MarkedRunner
        runner._marked_monitor = self._marked_monitor
        runner._marked_name = encode(runner._signature_key)
        return runner

    def allocate_tensors(self) -> Any:
        with self.monitor.phase("allocation"):
            return super().allocate_tensors()

    def invoke(self) -> None:
        begin_call(self._marked_monitor, self._marked_name)
        try:
            super().invoke()
        finally:
            end_call(self._marked_monitor)
