"""Follows frames through the stages of an app."""

import ctypes
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Literal, get_args

from ._client import Client
from ._monitor import Monitor
from ._native import (
    FilePath,
    Handle,
    check,
    choice,
    encode,
    fail,
    int32,
    library,
    take_bytes,
)
from ._report import Report

# In the order of their bits.
EventType = Literal[
    "work",
    "open_close",
    "packet",
    "queue",
    "throttle",
    "outcome",
    "task",
    "inference",
    "operator",
]
_Clock = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p)


class _Part:
    def __init__(self, pipeline: Handle, pointer: int | None) -> None:
        self._pipeline, self._pointer = pipeline, pointer or fail()

    @property
    def _as_parameter_(self) -> int | None:
        return self._pointer if self._pipeline else None


class Work:
    """Work that any thread or task may end, with `end` or by leaving a `with`."""

    def __init__(self, stage: "Stage", token: int) -> None:
        self._stage: Stage | None = stage
        self._token = token

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Packets and inferences inside it belong to this work. Do not await there."""
        stage = self._stage
        library.OpscopeStageEnterToken(stage, self._token)
        try:
            yield
        finally:
            library.OpscopeStageLeaveToken(stage, self._token)

    def end(self) -> None:
        stage, self._stage = self._stage, None
        library.OpscopeStageEndToken(stage, self._token)

    def __enter__(self) -> "Work":
        return self

    def __exit__(self, *_: object) -> None:
        self.end()


class Stage(_Part):
    def begin(self, frame: int) -> Work:
        """For work that awaits, or ends on another thread."""
        return Work(self, library.OpscopeStageBeginToken(self, frame))

    @contextmanager
    def work(self, frame: int) -> Iterator[None]:
        """A monitored inference inside it nests under the stage. Work belongs to a
        thread, so to await inside it, use `begin`."""
        library.OpscopeStageBegin(self, frame)
        try:
            yield
        finally:
            library.OpscopeStageEnd(self)

    def opening(self) -> AbstractContextManager[None]:
        """Times the stage's set-up."""
        return self._span(library.OpscopeStageBeginOpen)

    def closing(self) -> AbstractContextManager[None]:
        return self._span(library.OpscopeStageBeginClose)

    @contextmanager
    def _span(self, begin: Callable[["Stage"], None]) -> Iterator[None]:
        begin(self)
        try:
            yield
        finally:
            library.OpscopeStageEnd(self)

    def set_throttled(self, throttled: bool) -> None:
        library.OpscopeStageSetThrottled(self, bool(throttled))

    def add_task(self, lane: str, frame: int, begin_ns: int, end_ns: int) -> None:
        """Work that an accelerator has finished, on the pipeline's clock, or on the
        lane's once that is calibrated."""
        library.OpscopeStageAddTask(self, encode(lane), frame, begin_ns, end_ns)

    def drop(self, frame: int, reason: str) -> None:
        library.OpscopeStageDrop(self, frame, encode(reason))


class Stream(_Part):
    def emit(self, frame: int) -> None:
        library.OpscopeStreamEmit(self, frame)

    def consume(self, frame: int) -> None:
        library.OpscopeStreamConsume(self, frame)

    def queue(self, frame: int, depth: int) -> None:
        """The frame has joined or left the queue, which now holds `depth`."""
        library.OpscopeStreamQueue(self, frame, int32(max(depth, 0)))


class Pipeline:
    """A frame is a 64-bit number of the app's choice. The rules and options are the
    C API's: `clock` gives nanoseconds, and `rotation` is the seconds between writes
    or None for no thread, the writes per file, and the number of files."""

    def __init__(
        self,
        name: str,
        *,
        client: Client | None = None,
        event_capacity: int | None = None,
        clock: Callable[[], int] | None = None,
        trace_folder: FilePath | None = None,
        rotation: tuple[float | None, int, int] | None = None,
    ) -> None:
        options = Handle(
            library.OpscopePipelineOptionsCreate(), library.OpscopePipelineOptionsDelete
        )
        if client is not None:
            check(library.OpscopePipelineOptionsSetClient(options, client._open()))
        if event_capacity is not None:
            capacity = int32(event_capacity)
            check(library.OpscopePipelineOptionsSetEventCapacity(options, capacity))
        if trace_folder is not None:
            folder = encode(trace_folder)
            check(library.OpscopePipelineOptionsSetTraceFolder(options, folder))
        if rotation is not None:
            seconds, *counts = rotation
            numbers = map(int32, (-1 if seconds is None else seconds * 1000, *counts))
            check(library.OpscopePipelineOptionsSetRotation(options, *numbers))
        now = _Clock(lambda _: clock()) if clock is not None else None
        check(library.OpscopePipelineOptionsSetClock(options, now, None))
        self._handle = Handle(
            library.OpscopePipelineCreate(encode(name), options),
            library.OpscopePipelineDelete,
            borrowed=now,
        )

    def stage(self, name: str) -> Stage:
        return Stage(
            self._handle, library.OpscopePipelineAddStage(self._handle, encode(name))
        )

    def stream(self, name: str, *, back_edge: bool = False) -> Stream:
        """A back edge carries feedback, and stays out of all latencies."""
        add = (
            library.OpscopePipelineAddBackEdge
            if back_edge
            else library.OpscopePipelineAddStream
        )
        return Stream(self._handle, add(self._handle, encode(name)))

    def add_monitor(self, monitor: Monitor) -> None:
        """Puts the monitor into this pipeline's reports."""
        check(library.OpscopePipelineAddMonitor(self._handle, monitor._handle))

    def deliver(self, frame: int) -> None:
        """The frame has reached the user."""
        library.OpscopePipelineDeliver(self._handle, frame)

    def now(self) -> int:
        """Nanoseconds, for a task."""
        ns: int = library.OpscopePipelineNow(self._handle)
        return ns

    def calibrate_lane(self, lane: str, lane_now_ns: int) -> None:
        library.OpscopePipelineCalibrateLane(self._handle, encode(lane), lane_now_ns)

    def pause(self) -> None:
        library.OpscopePipelinePause(self._handle)

    def resume(self) -> None:
        library.OpscopePipelineResume(self._handle)

    def reset(self) -> None:
        check(library.OpscopePipelineReset(self._handle))

    def keep_events(self, types: Iterable[EventType]) -> None:
        """From now on. Statistics use all of them anyway."""
        mask = sum({1 << choice(each, get_args(EventType)) for each in types})
        library.OpscopePipelineSetEventMask(self._handle, mask)

    @property
    def trace_folder(self) -> str | None:
        folder = library.OpscopePipelineGetTraceFolder(self._handle)
        return os.fsdecode(folder) if folder is not None else None

    def flush_trace_files(self) -> None:
        check(library.OpscopePipelineFlushTraceFiles(self._handle))

    def write_report(self, path: FilePath, *, reset: bool = False) -> None:
        write = (
            library.OpscopePipelineWriteReportAndReset
            if reset
            else library.OpscopePipelineWriteReport
        )
        check(write(self._handle, encode(path)))

    def report(self, *, reset: bool = False) -> Report:
        create = (
            library.OpscopePipelineCreateReportAndReset
            if reset
            else library.OpscopePipelineCreateReport
        )
        return Report(take_bytes(create(self._handle)))
