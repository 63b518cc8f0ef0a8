"""The opscope command, on the runtime that is installed beside it. It runs in this
process, since LiteRT's wheel has its Interpreter only for Python."""

import ctypes
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

from ._native import LIBRARY_PATH, find_runtime

_Call = ctypes.CFUNCTYPE(
    ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t
)
_Invoke = ctypes.CFUNCTYPE(ctypes.c_void_p)


class _Host(ctypes.Structure):
    """cli/python_host.h describes it."""

    _fields_ = (
        ("litert_library", ctypes.c_char_p),
        ("call", _Call),
        ("invoke", _Invoke),
        ("transport", ctypes.c_void_p),
    )


class _Callbacks:
    """No exception may pass through the command."""

    _session: Any = None

    def call(self, request: bytes, data: int | None, size: int) -> int:
        arguments = json.loads(request)
        action = arguments.pop("do")
        if action in ("open", "set_input"):
            arguments["data"] = (ctypes.c_char * size).from_address(data or 0)
        try:
            reply = {"result": self._do(action, arguments)}
        except Exception as error:
            reply = {"error": str(error)}
        return self._lend(json.dumps(reply))

    def invoke(self) -> int | None:
        try:
            self._session.invoke()
        except Exception as error:
            return self._lend(str(error))
        return None

    def _do(self, action: str, arguments: dict[str, Any]) -> Any:
        if action == "open":
            from ._session import VERSION, Session  # The runtime is slow to import.

            self._session = Session(**arguments)
            return VERSION
        if action == "close":
            self._session = None
            return None
        return getattr(self._session, action)(**arguments)

    def _lend(self, text: str) -> int:
        self._reply = ctypes.create_string_buffer(text.encode(errors="replace"))
        return ctypes.addressof(self._reply)


def main() -> None:
    host, callbacks = _Host(), _Callbacks()
    if runtime := find_runtime():
        host.call, host.invoke = _Call(callbacks.call), _Invoke(callbacks.invoke)
        litert = Path(runtime.origin or "").with_name("libLiteRt.so")
        host.litert_library = bytes(litert) if litert.exists() else None
    if "upload" in sys.argv:
        from ._transport import TRANSPORT

        host.transport = ctypes.cast(TRANSPORT, ctypes.c_void_p)
    if "profile" in sys.argv and runtime:
        from . import _session  # noqa: F401 (Or this would count as set-up.)

    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)  # Python has taken them over.
    command = ctypes.CDLL(str(Path(LIBRARY_PATH).with_name("libopscope_command.so")))
    words = [b"opscope", *map(os.fsencode, sys.argv[1:])]
    arguments = (ctypes.c_char_p * (len(words) + 1))(*words)
    sys.exit(command.OpscopeRunCommand(len(words), arguments, ctypes.byref(host)))


if __name__ == "__main__":
    main()
