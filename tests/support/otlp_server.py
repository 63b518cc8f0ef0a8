"""A loopback OTLP server that misbehaves as told, and decodes what it gets."""

import gzip
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as metrics
from programs import run

PROTOBUF = {"Content-Type": "application/x-protobuf"}


def reply(status, headers=None, body=b""):
    def answer(handler):
        handler.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return answer


def hang_up(handler):
    handler.connection.close()


def stay_silent(handler):
    handler.connection.recv(1)


def trickle(handler):
    """Never ends its headers, and is never silent for long."""
    handler.wfile.write(b"HTTP/1.1 200 OK\r\n")
    while True:
        handler.wfile.write(b"X-Wait: 1\r\n")
        time.sleep(0.2)


def trickle_body(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
    while True:
        handler.wfile.write(b"x")
        time.sleep(0.2)


STALLS = {"silent": stay_silent, "trickle": trickle, "slow body": trickle_body}


def make_tls(folder):
    """A server's context, and the file of its certificate and key."""
    pem = folder / "certificate.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", "-nodes", *subject, "-out", pem, "-keyout", pem)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
    context.load_cert_chain(pem)
    return context, pem


def partial_success(rejected, message):
    answer = metrics.ExportMetricsServiceResponse()
    answer.partial_success.rejected_data_points = rejected
    answer.partial_success.error_message = message
    return reply(200, PROTOBUF, answer.SerializeToString())


def attributes_of(owner):
    pairs = {
        a.key: getattr(a.value, a.value.WhichOneof("value")) for a in owner.attributes
    }
    assert len(pairs) == len(owner.attributes)
    return pairs


class Server:
    """Gives each of `replies` once, and then an empty 200. With `only`, the other
    signal always gets that. A TLS handshake waits while `may_shake_hands` is clear.
    Use it in a `with`."""

    def __init__(self, *replies, only="", tls=None):
        self.replies, self.requests = list(replies), []
        self.connected, self.may_shake_hands = threading.Event(), threading.Event()
        self.may_shake_hands.set()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def setup(self):
                server.connected.set()
                if tls:
                    server.may_shake_hands.wait()
                    self.request = tls.wrap_socket(self.request, server_side=True)
                super().setup()

            def finish(self):
                super().finish()
                if tls:
                    self.request.close()

            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                request = SimpleNamespace(
                    path=self.path, headers=self.headers, body=body, time=time.time()
                )
                request.accepted = not (server.replies and only in self.path)
                server.requests.append(request)
                (reply(200) if request.accepted else server.replies.pop(0))(self)

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.handle_error = lambda *_: None
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.http.server_port}"
        self.env = {"OTEL_EXPORTER_OTLP_ENDPOINT": self.url}

    def __enter__(self):
        threading.Thread(
            target=self.http.serve_forever, args=(0.01,), daemon=True
        ).start()
        return self

    def __exit__(self, *_):
        self.http.shutdown()
        self.http.server_close()

    def paths(self):
        return [request.path.rpartition("/")[2] for request in self.requests]

    def decoded(self, signal):
        kind = {
            "metrics": metrics.ExportMetricsServiceRequest,
            "logs": logs.ExportLogsServiceRequest,
        }[signal]
        for request in self.requests:
            if request.accepted and signal in request.path:
                assert request.headers["Content-Type"] == PROTOBUF["Content-Type"]
                is_packed = request.headers["Content-Encoding"] == "gzip"
                data = gzip.decompress(request.body) if is_packed else request.body
                assert len(data) < 2**20
                message = kind.FromString(data)
                size = message.ByteSize()
                message.DiscardUnknownFields()
                assert message.ByteSize() == size
                yield from getattr(message, f"resource_{signal}")

    def points(self, name=None):
        found = []
        for owner in self.decoded("metrics"):
            for metric in owner.scope_metrics[0].metrics:
                data = getattr(metric, metric.WhichOneof("data"))
                assert data.aggregation_temporality == 1  # Delta.
                found += [
                    SimpleNamespace(
                        name=metric.name,
                        unit=metric.unit,
                        data=point,
                        attributes=attributes_of(point),
                        resource=attributes_of(owner.resource),
                    )
                    for point in data.data_points
                    if name in (None, metric.name)
                ]
        return found

    def events(self, name=None):
        return [
            SimpleNamespace(
                name=record.event_name,
                attributes=attributes_of(record),
                resource=attributes_of(owner.resource),
            )
            for owner in self.decoded("logs")
            for record in owner.scope_logs[0].log_records
            if name in (None, record.event_name)
        ]

    def inferences(self):
        return sum(
            point.data.as_int for point in self.points("opscope.inference.count")
        )

    def losses(self):
        return {
            e.attributes["opscope.reason"]: e.attributes["opscope.count"]
            for e in self.events("opscope.loss")
        }
