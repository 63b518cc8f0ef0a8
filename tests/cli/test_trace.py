"""The example pipeline, and traces as Perfetto's own schema reads them."""

import time
from collections import Counter, defaultdict
from types import SimpleNamespace

import pytest
from browser import chromium, column, opened, section
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import (
    BUILTIN_CLOCK_BOOTTIME,
    BUILTIN_CLOCK_REALTIME,
    Trace,
    TrackEvent,
)
from programs import BUILD, FACE, as_json, error_of, opscope, record, run


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    path = tmp_path_factory.mktemp("app") / "camera.opscope"
    env = {"ASAN_OPTIONS": "fast_unwind_on_malloc=0:malloc_context_size=8"}
    lines = run(BUILD / "bin/camera_pipeline", FACE, path, env=env).stdout.splitlines()
    return SimpleNamespace(
        path=path, **{key: int(n) for key, n in map(str.split, lines)}
    )


def read_trace(report, tmp_path):
    """Slices, each with its parents' names; and counters' values by name."""
    opscope("trace", report, "-o", tmp_path / "out.pftrace")
    data = (tmp_path / "out.pftrace").read_bytes()
    trace = Trace.FromString(data)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    tracks, stacks = {}, defaultdict(list)
    slices, counters, now = [], defaultdict(list), 0
    for packet in trace.packet:
        if packet.HasField("clock_snapshot"):
            continue
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
            continue
        event, track = packet.track_event, tracks[packet.track_event.track_uuid]
        assert packet.timestamp >= now
        now, stack = packet.timestamp, stacks[track.uuid]
        if event.type == TrackEvent.TYPE_COUNTER:
            assert track.HasField("counter")
            counters[track.name].append(event.counter_value)
        elif event.type == TrackEvent.TYPE_SLICE_END:
            stack.pop().end = now
        else:
            slices.append(
                SimpleNamespace(
                    name=event.name,
                    kind=event.categories[0],
                    start=now,
                    track=track,
                    parents=[outer.name for outer in stack],
                    arrows_out=list(event.flow_ids),
                    arrows_in=list(event.terminating_flow_ids),
                    notes={n.name: n.string_value for n in event.debug_annotations},
                )
            )
            if event.type == TrackEvent.TYPE_SLICE_BEGIN:
                stack.append(slices[-1])
    assert not any(stacks.values())
    return slices, counters


def arrows_of(slices):
    starts = {arrow: each for each in slices for arrow in each.arrows_out}
    arrows = [(starts.pop(arrow), each) for each in slices for arrow in each.arrows_in]
    assert not starts and all(start.start <= end.start for start, end in arrows)
    return arrows


def test_the_report_agrees_with_the_apps_own_account(app):
    output = as_json("report", app.path)
    (pipeline,) = output["pipelines"]
    stages = {stage["name"]: stage for stage in pipeline["stages"]}
    (drop,) = stages["prepare"]["drops"]
    assert (drop["reason"], drop["count"]) == ("too many in flight", app.dropped)
    assert app.delivered + app.dropped == stages["prepare"]["run"]["count"] == 120
    assert pipeline["end_to_end"]["count"] == app.delivered
    assert stages["detect"]["inferences"] == app.delivered
    assert output["models"][0]["inferences"]["count"] == app.delivered
    assert pipeline["end_to_end"]["total_ns"] == pytest.approx(app.latency_ns, rel=0.05)
    path = pipeline["critical_path"]
    assert [step["stage"] for step in path] == ["prepare", "detect", "decode"]
    mean = sum(step["mean_wait_ns"] + step["mean_run_ns"] for step in path)
    assert mean * app.delivered == pytest.approx(
        pipeline["end_to_end"]["total_ns"], 1e-4
    )
    assert pipeline["losses"] == {}


def test_the_trace_follows_each_frame_across_threads(app, tmp_path):
    slices, counters = read_trace(app.path, tmp_path)
    arrows = arrows_of(slices)
    assert Counter((start.name, end.name) for start, end in arrows) == {
        ("prepare", "detect"): app.delivered,
        ("detect", "decode"): app.delivered,
        ("decode", "delivered"): app.delivered,
        ("prepare", "dropped: too many in flight"): app.dropped,
    }
    for start, end in arrows:
        assert start.notes["frame"] == end.notes["frame"]
        crosses = start.track.thread.tid != end.track.thread.tid
        assert crosses == (end.name == "detect")
    nested = [s for s in slices if s.parents == ["detect", "face_detector"]]
    assert len(nested) == 164 * app.delivered
    assert set(counters["images depth"]) <= {0, 1, 2}
    assert min(counters["process memory"]) > 1e6


def test_a_fan_out_two_pipelines_and_the_systems_clock(tmp_path):
    (tmp_path / "reports").mkdir()
    before = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    pid = int(run(BUILD / "bin/fan_out", cwd=tmp_path / "reports").stdout)
    after = time.clock_gettime_ns(time.CLOCK_BOOTTIME)

    slices, _ = read_trace(tmp_path / "reports", tmp_path)
    assert Counter((start.name, end.name) for start, end in arrows_of(slices)) == {
        ("source", "left"): 2,
        ("source", "right"): 2,
    }
    for each in slices:
        assert (each.track.thread.pid, each.track.thread.tid) == (pid, pid)
        assert before < each.start < after
    packets = Trace.FromString((tmp_path / "out.pftrace").read_bytes()).packet
    (snapshot,) = (packet for packet in packets if packet.HasField("clock_snapshot"))
    clocks = {c.clock_id: c.timestamp for c in snapshot.clock_snapshot.clocks}
    assert before < clocks[BUILTIN_CLOCK_BOOTTIME] < after
    assert clocks[BUILTIN_CLOCK_REALTIME] == pytest.approx(time.time_ns(), abs=600e9)
    tracks = {p.track_descriptor.uuid: p.track_descriptor for p in packets}
    depths = {
        tracks[tracks[event.track_uuid].parent_uuid].name: event.counter_value
        for event in (packet.track_event for packet in packets)
        if event.type == TrackEvent.TYPE_COUNTER
    }
    assert depths == {"front": 5, "back": 4}


def test_kernels_lie_in_their_partition_and_are_marked(tmp_path):
    slices, _ = read_trace(record(tmp_path / "face", FACE.stem), tmp_path)
    assert {each.track.name for each in slices} == {"latest", "typical", "slowest"}
    kernels = [s for s in slices if s.kind == "kernel" and s.track.name == "latest"]
    assert len(kernels) > 60
    for kernel in kernels:
        assert kernel.parents == [FACE.stem, "XNNPACK partition"]
        assert kernel.notes["placement"] == "reconstructed"
    assert "conv2d" in kernels[0].notes["node"]


def test_names_that_are_not_utf8_stay_readable(tmp_path):
    slices, _ = read_trace(record(tmp_path / "hostile", "hostile"), tmp_path)
    assert any("not utf-8 \ufffd" in each.notes.get("node", "") for each in slices)


def test_lists_take_a_window(app):
    def rows(*arguments):
        return as_json("trace", app.path, "--list", *arguments)["captures"][0]["rows"]

    outcomes = Counter(row["outcome"] == "delivered" for row in rows("frames"))
    assert outcomes == {True: app.delivered, False: app.dropped}
    cut = rows("log")[500]["time_ns"]
    before, after = (
        rows("log", "--time", f":{cut}ns"),
        rows("log", "--time", f"{cut}ns:"),
    )
    assert before and len(before) + len(after) == len(rows("log"))
    assert "detect" in opscope("trace", app.path, "--list", "trace").stdout


def test_bad_arguments_are_named(app, tmp_path):
    assert "-o" in error_of("trace", app.path)
    assert "overwrite a report" in error_of("trace", app.path, "-o", app.path)
    assert "--time" in error_of("trace", app.path, "--list", "log", "--time", "2s:1s")
    plain = record(tmp_path / "three", "three")
    assert "--list" in error_of("trace", plain, "--list", "log")


def test_the_page_has_the_stages_and_two_timelines(app, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(opscope("report", app.path, "--format", "html").stdout)
    with chromium() as browser, opened(browser, path) as page:
        assert column(section(page, "Stages"), "stage") == [
            "prepare",
            "detect",
            "decode",
        ]
        timelines = section(page, "The slowest inference")
        assert timelines.locator(".y").all_text_contents() == ["slowest", "typical"]
        assert timelines.locator("rect").count() == 2 * (1 + 164)
