"""The client's HTTP, on the standard library's, with TLS verified.

Its first import is slow, and is left to the first client. Nothing may be imported
during a request: a fork meanwhile would leave the child with that module's lock."""

import ctypes
import encodings.idna  # noqa: F401 (Host names need it.)
import http.client
import ssl
import urllib.request
from typing import Any

from ._native import library
from ._stream import Stream, Watch, between_forks


class _Request(ctypes.Structure):
    _fields_ = (
        ("url", ctypes.c_char_p),
        ("headers", ctypes.POINTER(ctypes.c_char_p)),
        ("header_count", ctypes.c_size_t),
        ("body", ctypes.c_void_p),
        ("body_size", ctypes.c_size_t),
        ("timeout_ms", ctypes.c_int32),
        ("certificate", ctypes.c_char_p),
        ("client_certificate", ctypes.c_char_p),
        ("client_key", ctypes.c_char_p),
    )


class _Handler(urllib.request.AbstractHTTPHandler):
    """Has urllib, which knows the proxies, talk through a stream."""

    def __init__(self, stream: Stream, request: _Request) -> None:
        super().__init__()
        self._stream, self._request = stream, request

    def _tls_context(self) -> ssl.SSLContext:
        request = self._request
        with between_forks:
            context = ssl.create_default_context(cafile=request.certificate)
            if request.client_certificate:
                context.load_cert_chain(request.client_certificate, request.client_key)
        return context

    def http_open(self, message: urllib.request.Request) -> http.client.HTTPResponse:
        stream = self._stream
        context = self._tls_context() if message.type == "https" else None

        class Connection(http.client.HTTPConnection):
            default_port = 443 if context else 80
            # Set if there is a proxy to tunnel through.
            _tunnel_host: str | None
            _tunnel: Any

            def connect(self) -> None:
                stream.connect(self.host, self.port)
                self.sock = stream
                if self._tunnel_host:
                    self._tunnel()
                if context:
                    stream.start_tls(context, self._tunnel_host or self.host)

        return self.do_open(Connection, message)

    https_open = http_open
    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_


def _post(request: _Request, response: int) -> None:
    texts = [
        text.decode("latin-1") for text in request.headers[: request.header_count * 2]
    ]
    message = urllib.request.Request(
        request.url.decode(),
        ctypes.string_at(request.body, request.body_size),
        dict(zip(texts[::2], texts[1::2], strict=True)),
    )
    watch = Watch(
        request.timeout_ms / 1000 or None,
        lambda: bool(library.OpscopeResponseIsCancelled(response)),
    )
    with Stream(watch) as stream:
        # Without the usual handlers, it follows no redirect and raises for no status.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.ProxyHandler())
        opener.add_handler(_Handler(stream, request))
        with opener.open(message) as reply:
            _read_reply(reply, response)


def _read_reply(reply: http.client.HTTPResponse, response: int) -> None:
    library.OpscopeResponseSetStatus(response, reply.status)
    for name in ("Content-Type", "Retry-After"):
        if value := reply.headers[name]:
            library.OpscopeResponseAddHeader(response, name.encode(), value.encode())
    while chunk := reply.read1(65536):
        if not library.OpscopeResponseAppendBody(response, chunk, len(chunk)):
            return
    if reply.length:
        raise ConnectionError("the reply was cut short")


def _send(_data: int, request: Any, response: int) -> None:
    try:
        _post(request.contents, response)
    except Exception as error:
        library.OpscopeResponseSetError(response, str(error).encode(errors="replace"))


TRANSPORT = ctypes.CFUNCTYPE(
    None, ctypes.c_void_p, ctypes.POINTER(_Request), ctypes.c_void_p
)(_send)
