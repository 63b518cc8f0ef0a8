"""The Python client beside signals, forks, exits and servers that stall. Requests
here have no time-out unless a test sets one, so a wait for the server is a hang."""

import select
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from otlp_server import STALLS, Server, make_tls, stay_silent
from programs import as_json, environment, run

START = """
import opscope, os, signal, sys, threading, time
client = opscope.Client("spool", consent="given")
pipeline = opscope.Pipeline("app", client=client)
stage = pipeline.stage("work")
with stage.work(1):
    pass
"""
ENDLESS = {"OTEL_EXPORTER_OTLP_TIMEOUT": "0"}


def app(folder, env, rest, **options):
    command = [sys.executable, "-c", START + rest]
    return run(*command, env=ENDLESS | env, cwd=folder, timeout=60, **options)


def windows(folder):
    return len(list(folder.glob("spool/*.opscope")))


@pytest.mark.parametrize("stall", STALLS)
def test_exit_does_not_wait_for_the_server(env, tmp_path, stall):
    with Server(STALLS[stall]) as server:
        assert app(tmp_path, env | server.env, "client.flush(0.5)").stderr == ""
    assert windows(tmp_path) == 1


@pytest.mark.parametrize("stall", STALLS)
def test_the_time_out_covers_the_whole_request(env, tmp_path, stall):
    # The client's first look at the spool may send the window before the flush does.
    with Server(STALLS[stall], STALLS[stall]) as server:
        env = env | server.env | {"OTEL_EXPORTER_OTLP_TIMEOUT": "700"}
        said = app(tmp_path, env, "client.flush(600); print(client.problem)").stdout
    assert said == "metrics: the request took too long\n"


def test_closing_does_not_wait_for_a_lookup_of_the_hosts_name(env, tmp_path):
    rest = """
import socket
asked = threading.Event()
socket.getaddrinfo = lambda *_: (asked.set(), time.sleep(600))
client.flush(0)
asked.wait()
client.close()
"""
    with Server() as server:
        app(tmp_path, env | server.env, rest)


@pytest.mark.parametrize(
    "rest",
    [
        """
signal.signal(signal.SIGALRM, lambda *_: (client.close(), sys.exit(7)))
signal.setitimer(signal.ITIMER_REAL, 0.1)
client.flush(0.5)
time.sleep(600)
""",
        """
signal.signal(signal.SIGALRM, signal.default_int_handler)
for _ in range(300):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        while True:
            client.set_enabled(True)
    except KeyboardInterrupt:
        pass
client.close()
sys.exit(7)
""",
        """
flusher = threading.Thread(target=client.flush, args=(600,))
flusher.start()
time.sleep(0.3)
client.close()
flusher.join()
sys.exit(7)
""",
        """
import ctypes
client.flush(0.3)
ctypes.PyDLL(None).exit(7)  # With the GIL held.
""",
    ],
    ids=["signal handler", "interrupts", "beside a flush", "native exit"],
)
def test_it_can_end_at_any_moment(env, tmp_path, rest):
    with Server(stay_silent) as server:
        app(tmp_path, env | server.env, rest, status=7)
    assert windows(tmp_path) == 1


def test_a_request_imports_nothing_that_a_fork_could_interrupt(env, tmp_path):
    rest = """
before = set(sys.modules)
assert client.flush(), client.problem
print(set(sys.modules) - before)
"""
    tls, certificate = make_tls(tmp_path)
    with Server(tls=tls) as server:
        env = env | server.env | {"OTEL_EXPORTER_OTLP_CERTIFICATE": str(certificate)}
        assert app(tmp_path, env, rest).stdout == "set()\n"
    assert len(server.points("opscope.stage.duration")) == 1


def test_children_forked_during_tls_uploads_can_use_tls_and_a_client(env, tmp_path):
    rest = """
for frame in range(30):
    with stage.work(frame):
        pass
    client.flush(frame / 3000)
    if (child := os.fork()) == 0:
        signal.alarm(30)
        with opscope.Client(f"child{frame}", consent="given") as own:
            with opscope.Pipeline("child", client=own).stage("work").work(1):
                pass
            os._exit(0 if own.flush(600) else 1)
    assert os.waitpid(child, 0)[1] == 0
"""
    tls, certificate = make_tls(tmp_path)
    with Server(tls=tls) as server:
        env = env | server.env | {"OTEL_EXPORTER_OTLP_CERTIFICATE": str(certificate)}
        app(tmp_path, env, rest)
    pipelines = [
        point.attributes["opscope.pipeline"]
        for point in server.points("opscope.stage.duration")
    ]
    assert pipelines.count("child") == 30


def test_nothing_is_sent_after_a_withdrawal(env, tmp_path):
    rest = """
client.flush(0)
input()
client.set_consent("withdrawn")
print(os.listdir("spool"), flush=True)
input()
"""
    tls, certificate = make_tls(tmp_path)
    with Server(tls=tls) as server:
        server.may_shake_hands.clear()
        env = env | server.env | {"OTEL_EXPORTER_OTLP_CERTIFICATE": str(certificate)}
        with subprocess.Popen(
            [sys.executable, "-c", START + rest],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment(ENDLESS | env),
            cwd=tmp_path,
        ) as process:
            assert server.connected.wait(60)
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "[]\n"
            server.may_shake_hands.set()
            time.sleep(0.5)
            process.communicate("\n")
    assert (process.returncode, server.requests) == (0, [])


def test_tls_is_verified_and_goes_through_a_proxy(env, tmp_path):
    class Proxy(BaseHTTPRequestHandler):
        tunnels = 0

        def do_CONNECT(self):
            Proxy.tunnels += 1
            with socket.create_connection(server.http.server_address) as far:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {far: self.connection, self.connection: far}
                while data := (end := select.select(other, [], [])[0][0]).recv(9999):
                    other[end].sendall(data)

        def log_message(self, *_):
            pass

    tls, certificate = make_tls(tmp_path)
    rest = "client.flush(); print(client.problem)"
    with Server(tls=tls) as server, HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        assert (
            "CERTIFICATE_VERIFY_FAILED" in app(tmp_path, env | server.env, rest).stdout
        )
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        settings = {
            "OTEL_EXPORTER_OTLP_CERTIFICATE": str(certificate),
            "https_proxy": f"http://127.0.0.1:{proxy.server_port}",
        }
        assert app(tmp_path, env | server.env | settings, rest).stdout == "None\n"
        proxy.shutdown()
    assert Proxy.tunnels == len(server.requests) == 2


WORKERS = """
import concurrent.futures, multiprocessing, opscope, sys

def start():
    global stage
    stage = opscope.Pipeline("app", client=opscope.Client("spool")).stage("work")

def job(frame):
    with stage.work(frame):
        pass

at_import = sys.argv[2] == "at import"
if at_import and __name__ != "__main__":
    start()
if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    context.set_forkserver_preload([])
    initializer = None if at_import else start
    with concurrent.futures.ProcessPoolExecutor(2, context, initializer) as pool:
        list(pool.map(job, range(200)))
"""


@pytest.mark.parametrize(
    "method, when",
    [
        ("fork", "at start"),
        ("forkserver", "at start"),
        ("forkserver", "at import"),
        ("spawn", "at start"),
    ],
)
def test_workers_keep_their_last_window(env, tmp_path, method, when):
    (tmp_path / "workers.py").write_text(WORKERS)
    run(sys.executable, "workers.py", method, when, env=env, cwd=tmp_path)
    (pipeline,) = as_json("report", tmp_path / "spool")["pipelines"]
    assert pipeline["stages"][0]["run"]["count"] == 200


def test_ignored_variables_and_a_failing_spool_are_told(env, tmp_path):
    (tmp_path / "spool").write_text("in the way")
    env = env | {"OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE": "cumulative"}
    result = app(tmp_path, env, "print(client.problem)")
    assert "only deltas" in result.stderr and "Not a directory" in result.stdout
