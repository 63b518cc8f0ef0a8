import pytest
from programs import BUILD, FACE, RUNTIMES, as_json, error_of, model, opscope, profile

EXAMPLE = BUILD / "lib/libopscope_example_delegate.so"
FAULTY = BUILD / "lib/libfaulty_delegate.so"
ANDROID = ["--runtime", RUNTIMES["2.16"]]


def stack(*delegates):
    return [word for delegate in delegates for word in ("--delegate", delegate)]


def faulty(fault):
    return [*stack(FAULTY), "--delegate-option", f"fault={fault}"]


# These follow the machine's load, its drivers and the sanitizers' memory.
UNSTEADY = {"warm_up", "competing_thread", "slow_operator", "slow_unknown"}
UNSTEADY |= {"waking_from_idle", "wrapper", "process_growth"}
UNSTEADY |= {"slow_start", "drift", "two_speeds"}


def findings(entry):
    return {
        f["kind"]: f["text"] for f in entry["findings"] if f["kind"] not in UNSTEADY
    }


def assert_one_owner_each(entry):
    active = [partition for partition in entry["partitions"] if partition["active"]]
    owned = [(p["subgraph"], node, p["id"]) for p in active for node in p["nodes"]]
    owned += [(n["subgraph"], n["index"], None) for n in entry["audit"]["cpu_nodes"]]
    assert sorted(owned, key=lambda owner: owner[:2]) == [
        (node["subgraph"], node["index"], node["partition"]) for node in entry["nodes"]
    ]


@pytest.mark.parametrize("version", RUNTIMES)
def test_a_healthy_run_has_no_findings(version):
    entry = profile(FACE, "--runtime", RUNTIMES[version], "--expect", "xnnpack")
    assert findings(entry) == {}
    audit = entry["audit"]
    assert (audit["coverage_by_count"], audit["coverage_by_time"]) == (1, 1)
    assert audit["fallback"] is False
    phases = [phase["phase"] for phase in audit["set_up"] if phase["mean_ns"] > 0]
    assert phases == [
        "model_load",
        "creation",
        "delegation",
        "allocation",
        "first_inference",
    ]
    (partition,) = entry["partitions"]
    assert partition["input_bytes"] == 128 * 128 * 3 * 4
    assert partition["output_bytes"] == 896 * 17 * 4


@pytest.mark.parametrize("version", RUNTIMES)
def test_the_example_delegate_stacks_on_xnnpack(version):
    entry = profile(FACE, "--runtime", RUNTIMES[version], *stack(EXAMPLE, "xnnpack"))
    assert_one_owner_each(entry)
    assert [d["claimed_nodes"] for d in entry["audit"]["delegates"]] == [33, 131]
    for node in entry["nodes"]:
        ours = node["type"] in ("ADD", "RELU")
        assert node["lane"] == ("ExampleDelegate" if ours else "XNNPACK")
        assert bool(node["rejections"]) != ours
    partition = next(p for p in entry["partitions"] if p["nodes"] == [10, 11])
    assert [(k["kind"], k["lane"], k["nodes"]) for k in partition["kernels"]] == [
        ("upload", "copy", None),
        ("compute", "worker", [10]),
        ("compute", "worker", [11]),
        ("download", "copy", None),
    ]
    assert partition["kernels"][1]["attribution"] == "reported"
    assert 0 < sum(k["total_ns"] for k in partition["kernels"]) < partition["self_ns"]


def test_the_gpu_alone_and_stacked():
    entry = profile(FACE, *ANDROID, *stack("gpu", "xnnpack"), "--expect", "gpu")
    assert findings(entry) == {}
    assert {node["lane"] for node in entry["nodes"]} == {"GPU"}
    assert entry["partitions"][0]["count"] == 6

    entry = profile(model("mixed"), *ANDROID, *stack("gpu", EXAMPLE))
    assert_one_owner_each(entry)
    lanes = [node["lane"] for node in entry["nodes"]]
    assert lanes == ["GPU", "GPU", "CPU", "ExampleDelegate"]

    entry = profile(model("no_gpu"), *ANDROID, *stack("gpu"))
    assert (
        "GPU claimed none of the 1 node" in findings(entry)["delegate_claimed_nothing"]
    )


def test_no_delegate_is_the_first_thing_said():
    text = opscope("profile", FACE, "--delegate", "none", "--runs", 2).stdout
    assert text.index("No delegate was applied: all 164 nodes") < text.index("Latency")


def test_what_costs_microseconds_is_no_finding():
    assert findings(profile(model("three"), "--delegate=none", runs=50)) == {}
    entry = profile(model("mixed"), runs=50)
    assert entry["audit"]["cpu_nodes"] and findings(entry) == {}


def test_xnnpack_in_place_of_an_npu_is_a_fallback():
    entry = profile(FACE, "--expect", "npu")
    assert entry["audit"]["fallback"] is True
    assert "6 of 6 inferences" in findings(entry)["fallback"]
    entry = profile(model("three"), *faulty(""), "--expect", "NPU")
    assert entry["audit"]["fallback"] is False


def test_a_costly_cpu_operator_comes_with_its_evidence():
    entry = profile(model("slow_middle"), *stack(EXAMPLE))
    first = entry["findings"][0]
    assert first["kind"] == "cpu_operator" and first["share"] > 0.5
    for words in ("node 1 (CONV_2D, heavy)", "splits two", "128 KiB", "only ADD"):
        assert words in first["text"]
    assert entry["audit"]["coverage_by_count"] == pytest.approx(2 / 3)
    assert entry["audit"]["coverage_by_time"] < 0.5
    (split,) = entry["audit"]["splits"]
    assert (split["bytes_out"], split["bytes_in"]) == (65536, 65536)


def test_a_delegate_that_fails_or_claims_nothing_is_reported():
    entry = profile(model("three"), *stack("xnnpack"), *faulty("prepare_fails"))
    text = findings(entry)["delegate_failed"]
    assert FAULTY.name in text and "the driver is version 7" in text
    assert {node["count"] for node in entry["nodes"]} == {6}
    entry = profile(model("three"), *faulty("claims_nothing"))
    assert list(findings(entry)) == ["delegate_claimed_nothing"]
    message = error_of("profile", FACE, *stack(FAULTY), "--delegate-option", "a=b")
    assert "the only option is fault" in message
    assert "not an external delegate" in error_of("profile", FACE, *stack("libm.so.6"))


def test_a_silent_partition_lists_its_members_and_has_no_time():
    entry = profile(model("three"), *faulty("silent"))
    (partition,) = entry["partitions"]
    assert (partition["nodes"], partition["kernels"]) == ([0], [])
    assert partition["self_ns"] is None and partition["count"] is None
    assert entry["audit"]["coverage_by_time"] is None
    assert entry["remainder_ns"] >= 6_000_000


def test_cycles_are_shown_apart_from_time():
    (kernel,) = profile(model("three"), *faulty("cycles"))["partitions"][0]["kernels"]
    assert kernel["total_ns"] is None and kernel["total_cycles"] >= 6_000_000
    text = opscope("profile", model("three"), *faulty("cycles"), "--runs", 2).stdout
    assert "Work reported in cycles" in text


def check(fault, status):
    arguments = [FAULTY, model("three"), "--delegate-option", f"fault={fault}"]
    output = as_json("check-delegate", *arguments, status=status)
    text = opscope("check-delegate", *arguments, status=status).stdout
    kinds = {problem["kind"] for problem in output["problems"]}
    assert all(f"{kind}: " in text for kind in kinds)
    assert ("No problem was found" in text) == (not kinds)
    return kinds


def test_check_delegate_lists_what_it_received():
    arguments = ["check-delegate", EXAMPLE, model("mixed")]
    received = as_json(*arguments)["received"]
    assert {each["kind"] for each in received} >= {"work", "setting", "rejection"}
    computed = [each for each in received if each["detail"] == "worker"]
    assert [(each["nodes"], each["count"]) for each in computed] == [
        ([node], 10) for node in (0, 1, 3)
    ]
    text = opscope(*arguments).stdout
    assert all(each["name"] in text for each in received)


@pytest.mark.parametrize("version", RUNTIMES)
@pytest.mark.parametrize("name", [FACE.stem, "mixed", "branch"])
def test_the_example_delegate_passes_its_check(version, name):
    arguments = [EXAMPLE, model(name), "--runtime", RUNTIMES[version]]
    assert "No problem" in opscope("check-delegate", *arguments).stdout


@pytest.mark.parametrize("fault", ["", "cycles"])
def test_check_delegate_accepts_what_is_right(fault):
    assert check(fault, 0) == set()


@pytest.mark.parametrize(
    "fault, problem",
    [
        ("never_ends", "unbalanced"),
        ("never_begins", "unbalanced"),
        ("twice", "double-counted"),
        ("profiled_type", "double-counted"),
        ("nanoseconds", "wrong unit"),
        ("milliseconds", "wrong unit"),
        ("plain_index", "bad node index"),
        ("foreign_node", "bad node index"),
        ("missing_node", "bad node index"),
        ("wrong_sum", "changed outputs"),
        ("shy", "changed outputs"),
        ("claims_nothing", "did not run"),
        ("prepare_fails", "did not run"),
        ("invoke_fails", "did not run"),
        ("unbracketed", "forbidden flag"),
        ("idle", "no work"),
        ("nameless", "no name"),
        ("tenth", "wrong unit"),
        ("aborts", "killed the process"),
        ("is_killed", "killed the process"),
        ("exits", "killed the process"),
    ],
)
def test_check_delegate_names_each_mistake(fault, problem):
    found = check(fault, 1)
    # Some of these delegates report nothing besides.
    assert problem in found and found <= {problem, "no work"}
