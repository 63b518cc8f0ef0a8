"""Follows frames through the stages of an app."""

from collections.abc import Iterator
from contextlib import contextmanager

from ._client import Client
from ._monitor import Monitor
from ._native import FilePath, Handle, check, encode, fail, library, take_bytes
from ._report import Report


class _Part:
    def __init__(self, pipeline: Handle, pointer: int | None) -> None:
        self._pipeline, self._pointer = pipeline, pointer or fail()

    @property
    def _as_parameter_(self) -> int | None:
        return self._pointer if self._pipeline else None


class Stage(_Part):
    @contextmanager
    def work(self, frame: int) -> Iterator[None]:
        """A monitored inference inside it nests under the stage. Work belongs to a
        thread, so do not await inside it."""
        library.OpscopeStageBegin(self, frame)
        try:
            yield
        finally:
            library.OpscopeStageEnd(self)

    def drop(self, frame: int, reason: str) -> None:
        library.OpscopeStageDrop(self, frame, encode(reason))


class Stream(_Part):
    def emit(self, frame: int) -> None:
        library.OpscopeStreamEmit(self, frame)

    def consume(self, frame: int) -> None:
        library.OpscopeStreamConsume(self, frame)


class Pipeline:
    """A frame is a 64-bit number that the app does not use again."""

    def __init__(self, name: str, *, client: Client | None = None) -> None:
        options = Handle(
            library.OpscopePipelineOptionsCreate(), library.OpscopePipelineOptionsDelete
        )
        if client is not None:
            check(library.OpscopePipelineOptionsSetClient(options, client._open()))
        self._handle = Handle(
            library.OpscopePipelineCreate(encode(name), options),
            library.OpscopePipelineDelete,
        )

    def stage(self, name: str) -> Stage:
        return Stage(
            self._handle, library.OpscopePipelineAddStage(self._handle, encode(name))
        )

    def stream(self, name: str) -> Stream:
        return Stream(
            self._handle, library.OpscopePipelineAddStream(self._handle, encode(name))
        )

    def add_monitor(self, monitor: Monitor) -> None:
        """Puts the monitor into this pipeline's reports."""
        check(library.OpscopePipelineAddMonitor(self._handle, monitor._handle))

    def deliver(self, frame: int) -> None:
        """The frame has reached the user."""
        library.OpscopePipelineDeliver(self._handle, frame)

    def write_report(self, path: FilePath, *, reset: bool = False) -> None:
        write = (
            library.OpscopePipelineWriteReportAndReset
            if reset
            else library.OpscopePipelineWriteReport
        )
        check(write(self._handle, encode(path)))

    def report(self) -> Report:
        return Report(take_bytes(library.OpscopePipelineCreateReport(self._handle)))
