"""The command and the client against a server that misbehaves."""

import gzip
import math
import shutil
import ssl
import time
from email.utils import formatdate

import pytest
from model_builder import Model
from otlp_server import (
    PROTOBUF,
    STALLS,
    Server,
    hang_up,
    make_tls,
    partial_success,
    reply,
    stay_silent,
)
from programs import BUILD, FACE, App, as_json, error_of, opscope, record, run
from random_models import convolve

HTML = {"Content-Type": "text/html"}
SHORT_TIMEOUT = {"OTEL_EXPORTER_OTLP_TIMEOUT": "1000"}
RETRIED = {
    **{str(status): reply(status) for status in (429, 502, 503, 504)},
    "hang up": hang_up,
    "silence": stay_silent,
    "cut short": reply(200, {"Content-Length": 100}, b"x"),
    "redirect": reply(307, {"Location": "/elsewhere"}),
    "captive portal": reply(200, HTML, b"<html>Log in</html>"),
}
BOMB = reply(
    200, {**PROTOBUF, "Content-Encoding": "gzip"}, gzip.compress(bytes(5 << 20))
)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return record(tmp_path_factory.mktemp("upload") / "mixed.opscope", "mixed", runs=20)


def test_histograms_are_the_reports_own(tmp_path):
    path = record(tmp_path / "face", FACE.stem, runs=40)
    with Server() as server:
        opscope("upload", path, env=server.env)
    assert [request.path for request in server.requests] == ["/v1/metrics", "/v1/logs"]
    (entry,) = as_json("report", path)["models"]
    steady, unsteady = server.points("opscope.inference.duration")
    assert (steady.data.count, unsteady.data.count, server.inferences()) == (37, 3, 40)
    seconds = steady.data.sum + unsteady.data.sum
    assert seconds == pytest.approx(entry["inferences"]["total_ns"] / 1e9)
    assert len(server.points("opscope.kernel.duration")) == len(
        entry["partitions"][0]["kernels"]
    )
    series = set()
    for point in server.points():
        series.add((point.name, *point.attributes.items()))
        data = point.data
        if point.unit != "s":
            continue
        counts = data.positive.bucket_counts
        assert (data.scale, sum(counts) + data.zero_count) == (4, data.count)
        if counts:
            assert data.positive.offset + len(counts) == math.ceil(
                math.log2(data.max) * 16
            )
    assert len(series) == len(server.points())
    (load,) = server.events("opscope.model.load")
    assert load.attributes["opscope.delegated_nodes"] == 164


@pytest.mark.parametrize("trouble", RETRIED)
def test_a_retry_repeats_the_same_bytes(report, trouble):
    with Server(RETRIED[trouble]) as server:
        opscope("upload", report, env=server.env | SHORT_TIMEOUT)
    first, second, _ = server.requests
    assert (first.path, first.body) == (second.path, second.body)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(report, as_date):
    until = int(time.time()) + 3

    def refuse(handler):
        value = formatdate(until, usegmt=True) if as_date else 2
        reply(503, {"Retry-After": value})(handler)

    with Server(refuse) as server:
        opscope("upload", report, env=server.env)
    first, second, _ = server.requests
    assert second.time >= (until if as_date else first.time + 2)


@pytest.mark.parametrize(
    "answer, words",
    [
        *[
            (reply(code, body=b"plain text"), str(code))
            for code in (400, 408, 413, 500)
        ],
        (partial_success(3, "too old\x1b[2J"), "rejected 3 items. too old"),
        (BOMB, "longer than 4 MiB"),
    ],
)
def test_what_is_refused_is_not_sent_again_and_blocks_nothing(report, answer, words):
    with Server(answer) as server:
        message = error_of("upload", report, env=server.env)
    assert words in message and "\x1b" not in message
    assert [request.path for request in server.requests] == ["/v1/metrics", "/v1/logs"]


@pytest.mark.parametrize(
    "answer",
    [
        partial_success(0, "a warning"),
        reply(204),
        reply(200, PROTOBUF, b"\xff\xff\xff"),
    ],
)
def test_other_successes_are_accepted(report, answer):
    with Server(answer) as server:
        opscope("upload", report, env=server.env)
    assert len(server.requests) == 2


def test_it_gives_up_in_time_and_on_wrong_credentials(report):
    with Server(reply(503, {"Retry-After": "9" * 30})) as server:
        assert "--time-limit" in error_of("upload", report, env=server.env)
    with Server(reply(401), reply(401)) as server:
        assert "401" in error_of("upload", report, env=server.env)
    assert server.paths() == ["metrics", "logs"]
    assert "connect" in error_of("upload", report, "--time-limit", 0.5, env=server.env)


def test_a_damaged_file_is_not_sent_and_blocks_no_other(report, tmp_path):
    (tmp_path / "a.opscope").write_bytes(report.read_bytes()[:-1])
    (tmp_path / "b.opscope").write_bytes(report.read_bytes())
    with Server() as server:
        assert "a.opscope is cut short" in error_of("upload", tmp_path, env=server.env)
    assert server.inferences() == 20


def test_the_standard_variables(report):
    with Server() as server:
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": server.url + "/base/",
            "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": server.url + "/my-logs",
            "OTEL_EXPORTER_OTLP_HEADERS": "Authorization = Bearer%20a%3Db , x=1",
            "OTEL_EXPORTER_OTLP_LOGS_HEADERS": "x=2",
            "OTEL_EXPORTER_OTLP_METRICS_COMPRESSION": "none",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "soon",
            "OTEL_EXPORTER_OTLP_PROTOCOL": "",
            "OTEL_RESOURCE_ATTRIBUTES": "service.name=loses,team=a%2Cb,tier=loses",
            "OTEL_SERVICE_NAME": "camera",
        }
        warnings = opscope("upload", report, "--attribute", "tier=1", env=env).stderr
    assert warnings.count("is ignored") == 1 and "TIMEOUT" in warnings
    assert [
        (
            r.path,
            r.headers["Authorization"],
            r.headers["x"],
            r.headers["Content-Encoding"],
        )
        for r in server.requests
    ] == [
        ("/base/v1/metrics", "Bearer a=b", "1", None),
        ("/my-logs", None, "2", "gzip"),
    ]
    expected = {"service.name": "camera", "team": "a,b", "tier": "1"}
    assert server.points()[0].resource.items() >= expected.items()


def test_bad_variables_are_dropped_whole(report):
    with Server() as server:
        env = {
            "OTEL_EXPORTER_OTLP_HEADERS": "a=secret,b=%0D%0Ac: d",
            "OTEL_RESOURCE_ATTRIBUTES": "team=x,bad=%zz",
        }
        assert "secret" not in opscope("upload", report, env=server.env | env).stderr
        assert not {"a", "b", "c"} & set(server.requests[0].headers)
        assert "team" not in server.points()[0].resource
        disabled = server.env | {"OTEL_SDK_DISABLED": "TRUE"}
        assert "OTEL_SDK_DISABLED" in error_of("upload", report, env=disabled)
        assert "--endpoint" in error_of("upload", report, "--endpoint", "file:///etc")
        assert len(server.requests) == 2


def test_tls_is_verified_both_ways(report, tmp_path):
    tls, certificate = make_tls(tmp_path)
    tls.verify_mode = ssl.CERT_REQUIRED
    with Server(tls=tls) as server:
        env = server.env | {
            "OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE": str(certificate),
            "OTEL_EXPORTER_OTLP_CLIENT_KEY": str(certificate),
        }
        assert "certificate" in error_of("upload", report, "--time-limit", 1, env=env)
        assert not server.requests
        opscope(
            "upload",
            report,
            env=env | {"OTEL_EXPORTER_OTLP_CERTIFICATE": str(certificate)},
        )
    assert server.inferences() == 20


def test_a_large_window_is_split(tmp_path):
    path = record(tmp_path / "long", "chain_10000", "--delegate", "none")
    with Server() as server:
        opscope("upload", path, env=server.env)
    assert len(server.requests) > 2
    assert len(server.points("opscope.node.duration")) == 10_000


def test_a_window_of_700_nodes_and_330_kernels_fits_in_24_kib(tmp_path):
    m = Model()
    x = m.main.input([1, 24, 24, 32])
    for layer in range(330):
        x = convolve(m.main, x, 1 + layer % 3, depthwise=layer % 2 == 0)
        for _ in range(2 if layer < 40 else 1):
            x = m.main.op("RELU", x)
    m.main.returns(x)
    # Unlike an app, the command has kernel times from all 20 inferences.
    arguments = ["--runs", 20, "--warmup", 0, "-o", tmp_path / "window"]
    (entry,) = as_json("profile", m.save(tmp_path / "big.tflite"), *arguments)["models"]
    assert len(entry["nodes"]) == 700 and len(entry["partitions"][0]["kernels"]) >= 330
    with Server() as server:
        opscope("upload", tmp_path / "window", env=server.env)
    size = sum(len(r.body) + len(str(r.headers)) for r in server.requests)
    assert size <= 24 * 1024


@pytest.mark.parametrize("trouble", RETRIED)
def test_the_client_keeps_a_window_until_it_arrives(tmp_path, trouble):
    with Server(*[RETRIED[trouble]] * 2, only="metrics") as server:
        with App("three", tmp_path, server.env | SHORT_TIMEOUT) as app:
            assert app.infer(5) != "ok"
            assert len(app.windows()) == 1
        with App("three", tmp_path, server.env | SHORT_TIMEOUT) as app:
            while app.infer(0) != "ok":
                pass
            assert not app.windows()
    assert server.paths()[:2] == ["metrics", "logs"]
    first, second, third = (r.body for r in server.requests if "metrics" in r.path)
    assert first == second == third
    assert server.inferences() == 5


@pytest.mark.parametrize("code", [401, 403, 404])
def test_the_client_keeps_what_was_refused_and_tries_again(tmp_path, code):
    with Server(*[reply(code)] * 3, only="metrics") as server:
        with App("three", tmp_path, server.env) as app:
            assert [app.infer(5), app.infer(0)] == [
                f"metrics: the server answered {code}"
            ] * 2
        with App("three", tmp_path, server.env) as app:
            assert [app.infer(0) == "ok", app.infer(0) == "ok"] == [False, True]
    assert server.inferences() == 5


@pytest.mark.parametrize(
    "answer, loss",
    [
        *[(reply(code), {"rejected_request": 1}) for code in (400, 408, 413, 500)],
        (BOMB, {"rejected_request": 1}),
        (partial_success(3, ""), {"rejected_item": 3}),
    ],
)
def test_the_client_counts_what_is_rejected_in_its_next_window(tmp_path, answer, loss):
    with Server(answer) as server, App("three", tmp_path, server.env) as app:
        assert (app.infer(5), app.infer(7)) == ("ok", "ok")
    assert (server.inferences(), server.losses()) == (7, loss)


def test_the_servers_wait_outlasts_the_process(tmp_path):
    with Server(reply(429, {"Retry-After": 600}), only="metrics") as server:
        for _ in range(2):
            with App("three", tmp_path, server.env) as app:
                assert app.infer(1) != "ok"
    assert server.paths() == ["metrics", "logs", "logs"]


def test_delivered_metrics_are_not_repeated_with_their_events_and_idle_is_silent(
    tmp_path,
):
    with (
        Server(reply(200), reply(503)) as server,
        App("three", tmp_path, server.env) as app,
    ):
        assert [app.infer(5) == "ok", app.infer(0), app.infer(0)] == [False, "ok", "ok"]
    assert [request.path[4:] for request in server.requests] == [
        "metrics",
        "logs",
        "logs",
    ]


def test_the_command_goes_on_with_the_signal_that_works(report, tmp_path):
    shutil.copy(report, tmp_path)
    record(tmp_path / "other.opscope", "three")
    with Server(reply(404), only="logs") as server:
        assert "No more events" in error_of("upload", tmp_path, env=server.env)
    assert (server.paths(), server.inferences()) == (["metrics", "logs", "metrics"], 26)


def test_the_command_sends_a_report_and_its_copy_once(report, tmp_path):
    with Server() as server:
        copy = shutil.copy(report, tmp_path)
        assert "left out" in opscope("upload", report, copy, env=server.env).stderr
    assert server.inferences() == 20


@pytest.mark.parametrize("off, on", [("LOGS", "metrics"), ("METRICS", "logs")])
def test_a_signal_can_be_turned_off(report, tmp_path, off, on):
    with Server() as server:
        env = server.env | {f"OTEL_{off}_EXPORTER": "None"}
        opscope("upload", report, "--endpoint", server.url, env=env)
        with App("three", tmp_path, env) as app:
            assert (app.infer(5), app.windows()) == ("ok", [])
        env[f"OTEL_{on.upper()}_EXPORTER"] = "none"
        assert "nothing was sent" in error_of("upload", report, env=env)
    assert server.paths() == [on, on]


def test_a_temporality_that_cannot_be_met_is_a_warning(report):
    name = "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE"
    for value, warns in (("Cumulative", True), ("Delta", False), ("lowmemory", False)):
        with Server() as server:
            said = opscope("upload", report, env=server.env | {name: value}).stderr
        assert (name in said, server.inferences()) == (warns, 20)


def test_a_spool_takes_attributes_and_repeats_nothing_that_was_sent(tmp_path):
    with Server(reply(404), only="logs") as server:
        env = server.env | {"OTEL_RESOURCE_ATTRIBUTES": "team=device"}
        with App("three", tmp_path, env) as app:
            app.infer(5)
        env = server.env | {"OTEL_RESOURCE_ATTRIBUTES": "team=desk"}
        opscope("upload", app.spool, "--attribute", "service.name=camera", env=env)
    assert server.paths() == ["metrics", "logs", "logs"]
    expected = {"service.name": "camera", "service.version": "1.0", "team": "device"}
    assert server.events()[0].resource.items() >= expected.items()


def test_only_the_last_part_of_a_models_path_is_sent(tmp_path):
    for number, name in enumerate(["ann/m", "~ann/m", "file:///ann/m", r"C:\ann\m"]):
        record(tmp_path / f"{number}.opscope", "three", "--name", name)
    with Server() as server:
        opscope("upload", tmp_path, env=server.env)
    items = server.points() + server.events()
    assert {item.attributes["opscope.model.name"] for item in items} == {"m"}


def test_an_app_may_exit_at_any_point_of_a_tls_upload(tmp_path):
    tls, certificate = make_tls(tmp_path)
    with Server(tls=tls) as server:
        env = server.env | {"OTEL_EXPORTER_OTLP_CERTIFICATE": str(certificate)}
        for launch in range(40):
            run(BUILD / "bin/exiting_app", tmp_path / "spool", launch % 12, env=env)
        run(BUILD / "bin/exiting_app", tmp_path / "spool", 60_000, env=env)
    # An upload that was cut off is repeated, under the same identity.
    windows = {
        (point.resource["service.instance.id"], point.data.time_unix_nano)
        for point in server.points("opscope.stage.duration")
    }
    assert (len(windows), len(list(tmp_path.glob("spool/*")))) == (2 * 41 - 1, 1)


@pytest.mark.parametrize("stall", STALLS)
def test_exit_does_not_wait_for_a_server_that_never_finishes(tmp_path, stall):
    with Server(STALLS[stall]) as server:
        env = server.env | {"OTEL_EXPORTER_OTLP_TIMEOUT": "0"}
        run(BUILD / "bin/exiting_app", tmp_path, 500, env=env, timeout=60)
    assert len(list(tmp_path.glob("*.opscope"))) == 2
