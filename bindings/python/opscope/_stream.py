"""A connection on which every wait ends soon after a deadline or a cancellation."""

import contextlib
import functools
import io
import os
import select
import socket
import ssl
import struct
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

_SLICE_SECONDS = 0.02

_Result = TypeVar("_Result")

# Held while OpenSSL works. It has locks of its own, which a child of fork would find
# taken for ever.
between_forks = threading.RLock()
os.register_at_fork(
    before=between_forks.acquire,
    after_in_parent=between_forks.release,
    after_in_child=between_forks.release,
)


class _GivenUp(Exception):
    """Not an OSError, so that nothing takes it for a reason to try again."""


class Watch:
    """When one request must stop."""

    def __init__(self, timeout: float | None, is_cancelled: Callable[[], bool]) -> None:
        self._deadline = time.monotonic() + (timeout or float("inf"))
        self.is_cancelled = is_cancelled

    def check(self) -> None:
        if self.is_cancelled():
            raise _GivenUp("the request was cancelled")
        if time.monotonic() > self._deadline:
            raise _GivenUp("the request took too long")


def _look_up(host: str, port: int, watch: Watch) -> list[Any]:
    """A lookup cannot be interrupted, so it is left to end on a thread of its own."""
    addresses: Future[list[Any]] = Future()

    def run() -> None:
        try:
            addresses.set_result(socket.getaddrinfo(host, port, 0, socket.SOCK_STREAM))
        except Exception as error:
            addresses.set_exception(error)

    try:
        threading.Thread(target=run, name="opscope lookup", daemon=True).start()
    except RuntimeError:  # From 3.12 on, an exiting Python starts no thread.
        run()
    while not wait([addresses], _SLICE_SECONDS).done:
        watch.check()
    return addresses.result()


class _Reader(io.RawIOBase):
    def __init__(self, receive: Callable[[Any], int]) -> None:
        self._receive = receive

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._receive(buffer)


class Stream:
    """What http.client needs of a socket. It is open until its `with` ends."""

    _socket: socket.socket

    def __init__(self, watch: Watch) -> None:
        self._watch = watch

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        if not hasattr(self, "_socket"):
            return
        with self._socket, contextlib.suppress(OSError):
            if self._watch.is_cancelled():  # Or the system would send what it holds.
                at_once = struct.pack("ii", 1, 0)
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)

    def connect(self, host: str, port: int) -> None:
        *others, last = _look_up(host, port, self._watch)
        for address in others:
            with contextlib.suppress(OSError):
                return self._connect_to(*address)
            self.__exit__()
        self._connect_to(*last)

    def _connect_to(
        self, family: int, kind: int, protocol: int, _name: str, address: Any
    ) -> None:
        self._watch.check()
        self._socket = socket.socket(family, kind, protocol)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            self._socket.connect(address)
        self._wait_for(select.POLLOUT)
        if code := self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(code, os.strerror(code))

    def _wait_for(self, event: int) -> None:
        poller = select.poll()
        poller.register(self._socket, event)
        while not poller.poll(_SLICE_SECONDS * 1000):
            self._watch.check()

    def _do(self, event: int, step: Callable[..., _Result], *arguments: Any) -> _Result:
        """Repeats `step` until it would not block. Without TLS, it needs `event`."""
        while True:
            try:
                with between_forks:
                    self._watch.check()
                    return step(*arguments)
            except ssl.SSLWantReadError:
                self._wait_for(select.POLLIN)
            except ssl.SSLWantWriteError:
                self._wait_for(select.POLLOUT)
            except BlockingIOError:
                self._wait_for(event)

    def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        with between_forks:
            self._socket = secure = context.wrap_socket(
                self._socket, server_hostname=host, do_handshake_on_connect=False
            )
        self._do(select.POLLIN, secure.do_handshake)

    def sendall(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._do(select.POLLOUT, self._socket.send, rest[:16384]) :]

    def makefile(self, _mode: str) -> io.BufferedReader:
        receive = functools.partial(self._do, select.POLLIN, self._socket.recv_into)
        return io.BufferedReader(_Reader(receive))

    def close(self) -> None:
        """urllib calls this before the reply has been read."""
