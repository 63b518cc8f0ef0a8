"""Runs inside each Python runtime; test_python.py starts it."""

import asyncio
import collections
import copy
import gc
import importlib
import importlib.util
import os
import sys
import threading

import numpy as np
import opscope
import pytest
from programs import FACE, as_json, model, run
from programs import opscope as opscope_command

NAME = (
    "ai_edge_litert" if importlib.util.find_spec("ai_edge_litert") else "tflite_runtime"
)
runtime = importlib.import_module(NAME + ".interpreter")
VERSION = importlib.import_module(NAME).__version__
NO_DELEGATE = runtime.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
CPU = {"experimental_op_resolver_type": NO_DELEGATE}


def infer(interpreter, runs=5):
    interpreter.allocate_tensors()
    for _ in range(runs):
        random = np.random.default_rng(1)
        for tensor in interpreter.get_input_details():
            values = 1 + 2 * random.random(tensor["shape"])
            interpreter.set_tensor(tensor["index"], values.astype(tensor["dtype"]))
        interpreter.invoke()
    return [
        interpreter.get_tensor(tensor["index"]).tobytes()
        for tensor in interpreter.get_output_details()
    ]


def measured(report):
    (entry,) = report.models
    parts = sum(part.self_ns or 0 for part in entry.nodes + entry.partitions)
    assert parts + entry.remainder_ns == entry.inferences.total_ns
    return entry


def plugin(**options):
    return runtime.load_delegate(opscope.LIBRARY_PATH, options)


def test_it_is_the_runtime_that_was_meant():
    assert VERSION.startswith(os.environ["EXPECTED_VERSION"])


@pytest.mark.parametrize("options", [{}, CPU, {"num_threads": 2}])
@pytest.mark.parametrize("name", [FACE.stem, "mixed", "loop", "branch", "call_once"])
def test_outputs_are_identical_and_every_inference_is_timed(name, options):
    path = str(model(name))
    interpreter = opscope.Interpreter(path, **options)
    assert isinstance(interpreter, runtime.Interpreter)
    assert infer(interpreter) == infer(runtime.Interpreter(path, **options))
    report = interpreter.monitor.report()
    entry = measured(report)
    assert (entry.name, entry.runtime_version) == (name, VERSION)
    assert (
        entry.inferences.count == report.json["models"][0]["inferences"]["timed"] == 5
    )
    # 2.14 makes a branch's partition anew, unseen, in its first run.
    is_missed = (VERSION, name) == ("2.14.0", "branch") and options != CPU
    assert report.json["models"][0]["lost_events"] == is_missed
    assert all(
        node.count == 5
        for node in entry.nodes
        if node.subgraph == 0 and not node.partition
    )
    (blind_spot,) = entry.blind_spots
    assert "as a delegate" in blind_spot


def test_xnnpack_kernels_are_tied_to_nodes():
    monitor = opscope.Monitor("face", kernel_budget=1)
    infer(opscope.Interpreter(model_content=FACE.read_bytes(), monitor=monitor))
    (partition,) = measured(monitor.report()).partitions
    assert (partition.delegate, partition.count) == ("TfLiteXNNPackDelegate", 5)
    tied = sum(kernel.total_ns for kernel in partition.kernels if kernel.nodes)
    assert tied > 0.9 * sum(kernel.total_ns for kernel in partition.kernels) > 0


def test_a_monitor_takes_a_model_version_and_a_memory_budget():
    monitor = opscope.Monitor("three", model_version="v2 模型", memory_budget=1 << 30)
    interpreter = opscope.Interpreter(str(model("three")), monitor=monitor)
    for rows in range(1, 13):
        interpreter.resize_tensor_input(0, [rows, 4])
        infer(interpreter)
    (entry,) = monitor.report().json["models"]
    assert entry["model_version"] == "v2 模型"
    shapes = {str(plan["input_shapes"]) for plan in entry["plans"]}
    assert shapes == {str([[rows, 4]]) for rows in range(1, 13)}


def test_a_resize_loses_no_inference():
    pair = [
        kind(str(model("three"))) for kind in (opscope.Interpreter, runtime.Interpreter)
    ]
    for shape in ([4], [3, 4], [4]):
        for interpreter in pair:
            interpreter.resize_tensor_input(0, shape)
        assert infer(pair[0]) == infer(pair[1])
    entry = measured(pair[0].monitor.report())
    assert entry.inferences.count == 15
    # 2.14 makes new partitions unseen, so one run after each resize is not timed.
    assert sum(p.count for p in entry.partitions) == (13 if VERSION == "2.14.0" else 15)


def test_a_signature_runner_is_seen():
    interpreter = opscope.Interpreter(str(model("signatures")), **CPU)
    runner = interpreter.get_signature_runner("long")
    runner(
        **{
            name: np.ones(d["shape"], d["dtype"])
            for name, d in runner.get_input_details().items()
        }
    )
    assert [n.count for n in measured(interpreter.monitor.report()).nodes] == [
        0,
        1,
        1,
        1,
        1,
        1,
    ]


def test_signatures_are_named_and_their_calls_marked():
    interpreter = opscope.Interpreter(str(model("signatures")), num_threads=2)
    infer(interpreter, runs=2)
    runner = interpreter.get_signature_runner("long")
    assert isinstance(runner, runtime.SignatureRunner)
    for _ in range(3):
        assert runner(in0=np.zeros((1, 4), np.float32))["out0"].tolist() == [[5] * 4]
    (entry,) = interpreter.monitor.report().json["models"]
    counts = collections.Counter()
    for plan in entry["plans"]:
        counts[plan["signature"], plan["threads"]] += plan["count"]
    assert counts == {("short", 2): 2, ("long", 2): 3}
    assert entry["calls"]["count"] == 5


def test_a_signature_that_ran_only_in_warm_up_is_a_cold_workload():
    interpreter = opscope.Interpreter(str(model("signatures")), **CPU)
    infer(interpreter, runs=5)
    interpreter.get_signature_runner("long")(in0=np.zeros((1, 4), np.float32))
    short, long = interpreter.monitor.report().models[0].workloads
    assert (short.signature, short.count, short.cold) == ("short", 5, False)
    assert (long.signature, long.count, long.cold) == ("long", 1, True)
    assert [(row.type, row.lane) for row in long.operators] == [("ADD", "CPU")] * 5
    assert "long: Slowest operators (cold" in str(interpreter.monitor.table())


def test_errors_stay_the_runtimes_own():
    with pytest.raises(RuntimeError, match="unresolved custom op"):
        infer(opscope.Interpreter(str(model("custom"))))
    with pytest.raises(ValueError, match="Could not open"):
        opscope.Interpreter("missing.tflite")
    interpreter = opscope.Interpreter(str(model("modulo")), **CPU)
    infer(interpreter, 1)
    first = interpreter.get_input_details()[0]
    interpreter.set_tensor(first["index"], np.zeros(first["shape"], first["dtype"]))
    with pytest.raises(RuntimeError, match="FLOOR_MOD"):
        interpreter.invoke()
    (finding,) = [
        f
        for f in measured(interpreter.monitor.report()).findings
        if f.kind == "failures"
    ]
    assert "FLOOR_MOD" in finding.text and "after" not in finding.text


def test_threads_share_a_monitor():
    monitor = opscope.Monitor("pool")
    threads = [
        threading.Thread(
            target=lambda: infer(
                opscope.Interpreter(str(model("mixed")), monitor=monitor), 200
            )
        )
        for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [p.count for p in measured(monitor.report()).partitions] == [800, 800]


def test_any_order_of_collection_is_safe():
    expected = infer(runtime.Interpreter(str(model("mixed"))))
    late = []

    class Finalizer:
        def __del__(self):
            with self.stage.work(1):
                late.append(True)

    for _ in range(50):
        interpreter = opscope.Interpreter(str(model("mixed")))
        stage = opscope.Pipeline("p").stage("s")
        assert infer(interpreter, 1) == expected
        cycle = Finalizer()
        cycle.interpreter, cycle.stage, interpreter.cycle = interpreter, stage, cycle
        del interpreter, stage, cycle
        gc.collect()
    assert len(late) == 50
    with pytest.raises(TypeError):
        copy.deepcopy(opscope.Monitor("m"))


def test_the_table_suits_a_terminal_and_a_notebook(tmp_path):
    interpreter = opscope.Interpreter(str(FACE), monitor=opscope.Monitor('"><script>é'))
    infer(interpreter)
    table = interpreter.monitor.table(top=3)
    assert "XNNPACK" in str(table) and "é" in repr(table)
    assert table._repr_html_().count("<") == 2
    interpreter.monitor.write_report(tmp_path / "é", reset=True)
    assert measured(opscope.Report.read(tmp_path / "é")).inferences.count == 5
    assert interpreter.monitor.report().models[0].inferences.count == 0


def test_bad_arguments_name_their_cause(tmp_path):
    with pytest.raises(ValueError, match="off, inferences"):
        opscope.Monitor("m", level="all")
    with pytest.raises(ValueError, match="warm-up"):
        opscope.Monitor("m", warm_up=2**32)
    with pytest.raises(OSError, match="missing"):
        opscope.Monitor("m").write_report(tmp_path / "missing/report")
    with pytest.raises(ValueError, match="report"):
        str(opscope.Report(b"not one"))


def test_an_inference_nests_under_its_stage():
    interpreter = opscope.Interpreter(str(model("mixed")))
    pipeline = opscope.Pipeline("camera")
    pipeline.add_monitor(interpreter.monitor)
    detect, images = pipeline.stage("detect"), pipeline.stream("images")
    for frame in range(4):
        images.emit(frame)
        with detect.work(frame):
            images.consume(frame)
            infer(interpreter, 1)
        pipeline.deliver(frame)
    detect.drop(9, "late")
    report = pipeline.report()
    assert report.models[0].inferences.count == 4
    (stage,) = report.json["pipelines"][0]["stages"]
    assert stage["run"]["count"] == 4 and stage["inference_ns"] > 0


def test_a_monitor_tells_its_placement_and_takes_the_apps_evidence():
    monitor = opscope.Monitor("mixed", expect="gpu", kernel_budget=0, warm_up=0)
    assert monitor.placement() is None
    delegates = [opscope.Delegate(monitor, VERSION)]
    interpreter = runtime.Interpreter(
        str(model("mixed")), experimental_delegates=delegates
    )
    infer(interpreter)
    placement = monitor.placement()
    entry = measured(monitor.report(reset=True))
    assert placement.is_fallback and not any(p.kernels for p in entry.partitions)
    assert [(n.type, n.partition) for n in placement.nodes] == [
        (n.type, n.partition) for n in entry.nodes
    ]

    monitor.set_kernel_budget(1)
    monitor.set_thermal_state("severe")
    monitor.set_frequency(300_000)
    with monitor.call("main"):
        interpreter.invoke()
    entry = measured(report := monitor.report())
    assert entry.inferences.count == 1 and entry.workloads[0].signature == "main"
    assert all(partition.kernels for partition in entry.partitions)
    kept = report.json["models"][0]["diagnosis"]["kept"][0]
    assert (kept["thermal"], kept["kilohertz"]) == ("severe", 300_000)


def test_sampling_the_system_adds_to_the_memory_curve(tmp_path):
    monitor = opscope.Monitor("m")
    for _ in range(40):
        monitor.sample_system()
    monitor.write_report(tmp_path / "report")
    curve = opscope_command(
        "memory",
        tmp_path / "report",
        "--list=time-curve",
        "--format=csv",
        "--page-size=100",
    )
    assert len(curve.stdout.splitlines()) > 40


def test_a_pipeline_has_all_its_marks_and_options(tmp_path):
    now = 0
    pipeline = opscope.Pipeline(
        "p",
        clock=lambda: now,
        trace_folder=tmp_path,
        rotation=(None, 1, 2),
        event_capacity=999,
    )
    stage, stream = pipeline.stage("s"), pipeline.stream("loop", back_edge=True)
    with stage.work(0):
        now += 1
    pipeline.reset()
    with stage.opening():
        now += 10
    with stage.closing():
        now += 20
    stage.set_throttled(True)
    now += 30
    stage.set_throttled(False)
    pipeline.calibrate_lane("npu", 5000)
    stage.add_task("npu", 1, 4960, 5000)
    stream.queue(1, 3)
    pipeline.pause()
    with stage.work(2):
        now += 50
    pipeline.resume()
    pipeline.keep_events(["task"])
    with stage.work(3):
        now += 60
    assert (pipeline.now(), pipeline.trace_folder) == (now, str(tmp_path))
    pipeline.flush_trace_files()
    assert [path.name for path in tmp_path.iterdir()] == ["trace-0.opscope"]
    (figures,) = pipeline.report(reset=True).json["pipelines"]
    (measured_stage,), (measured_stream,) = figures["stages"], figures["streams"]
    assert [measured_stage[key]["total_ns"] for key in ("run", "tasks")] == [60, 40]
    spans = [measured_stage[key + "_ns"] for key in ("open", "close", "throttled")]
    assert spans == [10, 20, 30]
    assert (measured_stream["back_edge"], measured_stream["max_depth"]) == (True, 3)
    assert pipeline.report().json["pipelines"][0]["stages"][0]["run"] is None
    log = as_json("trace", tmp_path, "--list=log")["captures"][0]["rows"]
    assert {row["frame"] for row in log} & {1, 2, 3} == {1}


def test_coroutines_that_interleave_each_have_their_own_time():
    now = 0
    pipeline = opscope.Pipeline("p", clock=lambda: now)
    stage, stream = pipeline.stage("s"), pipeline.stream("in")

    async def handle(frame):
        nonlocal now
        stream.emit(frame)
        now += 1
        with stage.begin(frame) as work:
            await asyncio.sleep(0)
            with work.entered():
                stream.consume(frame)
            now += 11 if frame == 0 else 1
        pipeline.deliver(frame)

    async def main():
        await asyncio.gather(handle(0), handle(1))

    asyncio.run(main())
    (figures,) = pipeline.report().json["pipelines"]
    (measured,) = figures["stages"]
    assert (measured["run"]["min_ns"], measured["run"]["max_ns"]) == (12, 12)
    assert (measured["input_latency"]["total_ns"], figures["losses"]) == (2, {})


def test_the_plugin_writes_its_report_when_it_is_destroyed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"name": "face", "output": "face.opscope", "kernels": "always"}
    pair = [
        runtime.Interpreter(str(FACE), experimental_delegates=[plugin(**options)])
        for _ in range(2)
    ]
    monkeypatch.chdir("/")
    assert infer(pair[0]) == infer(pair[1]) == infer(runtime.Interpreter(str(FACE)))
    del pair
    entry = measured(opscope.Report.read(tmp_path / "face.opscope"))
    assert (entry.name, entry.inferences.count) == ("face", 10)
    assert {kernel.count for kernel in entry.partitions[0].kernels} == {10}


def test_a_plugin_that_is_never_destroyed_writes_at_exit(tmp_path):
    script = f"""
import ctypes, {NAME}.interpreter as runtime
delegate = runtime.load_delegate({opscope.LIBRARY_PATH!r}, {{"output": "out"}})
ctypes.pythonapi.Py_IncRef(ctypes.py_object(delegate))
interpreter = runtime.Interpreter({str(FACE)!r}, experimental_delegates=[delegate])
interpreter.allocate_tensors()
interpreter.invoke()
"""
    run(sys.executable, "-c", script, cwd=tmp_path)
    assert measured(opscope.Report.read(tmp_path / "out")).inferences.count == 1


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"outptu": "x"}, '"outptu"; the options are name, output, level'),
        ({"level": "9"}, "off, inferences"),
        ({"warm_up": "3x"}, "from 0 to 250"),
        ({"name": ""}, "1 to 1,024"),
        ({"output": "/missing/x"}, "folder is missing"),
        ({"output": "/"}, "a file's name"),
        ({"output": str(model("three"))}, "not a report"),
    ],
)
def test_a_bad_plugin_option_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        plugin(**options)
