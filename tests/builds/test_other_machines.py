"""Arm under QEMU, and targets that can only be compiled here."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from every_operator import every_operator
from kernel_names import OPTIONS, assert_kernels_are_known
from programs import BUILD, DEPS, FACE, LAYERS, SOURCE, as_json, run

ARM = SOURCE / "build-arm"
RUNTIME = DEPS / "runtimes/2.19/libjnitensorflowlite.so"
CROSS_LIBRARIES = Path("/usr/aarch64-linux-gnu")
# Cores, their part number, and their highest frequency in kHz: Cortex-A55, A78, X1.
PHONE = [(4, 0xD05, 1800000), (3, 0xD41, 2400000), (1, 0xD44, 2840000)]


@pytest.fixture(scope="module")
def arm():
    toolchain = SOURCE / "cmake/aarch64-qemu.cmake"
    run(
        "cmake",
        "-S",
        SOURCE,
        "-B",
        ARM,
        "-GNinja",
        "--toolchain",
        toolchain,
        "-DBUILD_TESTING=ON",
        "-DOPSCOPE_WERROR=ON",
        "-DCMAKE_BUILD_TYPE=None",
        "-DCMAKE_DISABLE_FIND_PACKAGE_CURL=ON",
    )
    run(
        "ninja",
        "-C",
        ARM,
        f"-j{os.cpu_count()}",
        "unit_tests",
        "opscope_cli",
        timeout=1800,
    )
    return ARM / "bin"


def emulate(*command, root=CROSS_LIBRARIES):
    """QEMU looks for each absolute path under `root` first."""
    return run("qemu-aarch64", "-L", root, *command, timeout=1200)


def write_phone(root):
    (root / "lib").symlink_to(CROSS_LIBRARIES / "lib")
    cpus = "sys/devices/system/cpu"
    files = {f"{cpus}/{name}": "0-7" for name in ("possible", "present", "online")}
    files[f"{cpus}/kernel_max"] = 7
    files["proc/cpuinfo"] = ""
    first = 0
    for cluster, (count, part, kilohertz) in enumerate(PHONE):
        for core in range(first, first + count):
            files["proc/cpuinfo"] += (
                f"processor\t: {core}\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\n"
                f"CPU architecture: 8\nCPU variant\t: 0x1\nCPU part\t: {part:#x}\n"
                "CPU revision\t: 0\n\n"
            )
            for name, value in {
                "cpufreq/cpuinfo_max_freq": kilohertz,
                "cpufreq/cpuinfo_min_freq": 300000,
                "topology/physical_package_id": cluster,
                "topology/core_siblings_list": f"{first}-{first + count - 1}",
            }.items():
                files[f"{cpus}/cpu{core}/{name}"] = value
        first += count
    files["proc/cpuinfo"] += "Hardware\t: Qualcomm Technologies, Inc SM8350\n"
    for name, value in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{value}\n")


def test_the_unit_tests_pass_on_aarch64(arm):
    assert "[  PASSED  ]" in emulate(arm / "unit_tests").stdout
    code = run("aarch64-linux-gnu-objdump", "-d", ARM / "lib/libopscope.so").stdout
    assert "cntvct_el0" in code


def test_a_phones_report_of_the_face_model_opens_here(arm, tmp_path):
    write_phone(tmp_path)
    report = tmp_path / "face.opscope"
    profile = [
        arm / "opscope",
        "profile",
        FACE,
        "--runtime",
        RUNTIME,
        "--runs=3",
        "-o",
        report,
    ]
    there = json.loads(emulate(*profile, "--format=json", root=tmp_path).stdout)
    (entry,), (device,) = there["models"], there["devices"]
    (partition,) = entry["partitions"]
    assert partition["count"] == 3 and entry["lost_events"] == 0
    assert (
        as_json("report", report)["models"][0]["partitions"][0]["self_ns"]
        == partition["self_ns"]
    )
    # XNNPACK times its kernels by another clock, so this checks the counter's rate.
    kernels_ns = sum(kernel["total_ns"] for kernel in partition["kernels"])
    assert 0.5 < kernels_ns / partition["sampled_ns"] < 1.01
    assert device["architecture"] == "arm64"
    assert [cluster["cores"] for cluster in device["clusters"]] == [1, 3, 4]


@pytest.mark.parametrize("form", ["float32", "int8", "half"])
def test_every_operators_kernel_is_known_on_aarch64(arm, tmp_path, form):
    path = every_operator("int8" if form == "int8" else "float32").save(
        tmp_path / "every.tflite"
    )
    options = [
        "--runtime",
        RUNTIME,
        "--runs=1",
        "--format=json",
        *OPTIONS[form],
    ]
    (entry,) = json.loads(emulate(arm / "opscope", "profile", path, *options).stdout)[
        "models"
    ]
    assert_kernels_are_known(entry, is_half=form == "half")


@pytest.mark.parametrize(
    "compiler",
    [
        ["arm-linux-gnueabihf-g++", "-Wno-psabi"],
        [
            DEPS / "venv-zig/bin/python",
            "-m",
            "ziglang",
            "c++",
            "--target=aarch64-macos",
            "-O0",
            "-g0",
            "-fno-sanitize=undefined",
            "-Wno-nullability-completeness",
        ],
    ],
    ids=["arm32", "apple-arm64"],
)
def test_the_device_library_compiles(compiler, tmp_path):
    for name in (
        "flatbuffers",
        "protozero",
        "cpuinfo.h",
        "xxhash.h",
        "zlib.h",
        "zconf.h",
    ):
        (tmp_path / name).symlink_to(Path("/usr/include", name))
    flags = [
        "-std=c++17",
        "-Wall",
        "-Werror",
        "-I",
        BUILD / "include",
        "-isystem",
        tmp_path,
        "-isystem",
        BUILD / "generated",
    ]
    sources = [
        path
        for layer in LAYERS[: LAYERS.index("cc")]
        for path in (SOURCE / layer).rglob("*.cc")
        if path.parent.name not in ("curl", "example")
    ]

    def compile_one(number):
        cache = {"ZIG_GLOBAL_CACHE_DIR": str(tmp_path / "cache")}
        run(
            *compiler,
            *flags,
            "-c",
            sources[number],
            "-o",
            tmp_path / f"{number}.o",
            env=cache,
            cwd=tmp_path,
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, range(len(sources))))
    assert len(list(tmp_path.glob("*.o"))) == len(sources) > 50


SLEEPER = """
#include "opscope/platform/clock.h"
#include "opscope/tests/support/clock_faults.h"
#include <cstdio>
int main() {
  using namespace opscope::platform;
  const Epoch& epoch = Epoch::OfThisProcess();
  const uint64_t start = Ticks();
  opscope::test::ClockFaults clock;
  clock.Suspend(std::chrono::hours(1));
  const double gap_ns = TickRate::OfThisMachine().ToNs(Ticks() - start);
  const double late_ns = static_cast<int64_t>(UnixNs() - epoch.ToUnixNs(Ticks()));
  std::printf("%f %f", gap_ns / 6e10, late_ns / 6e10);
}
"""


def test_gaps_and_dates_count_a_suspend_on_arm32(tmp_path):
    sources = [SOURCE / "platform/clock.cc", SOURCE / "tests/support/clock_faults.cc"]
    flags = ["-static", "-Wno-psabi", "-Wl,--wrap=clock_gettime", f"-I{BUILD}/include"]
    compiler = ["arm-linux-gnueabihf-g++", *flags, *sources, "-xc++", "-"]
    run(*compiler, input=SLEEPER, cwd=tmp_path)
    minutes = run("qemu-arm", tmp_path / "a.out").stdout.split()
    assert [round(float(each)) for each in minutes] == [60, 0]


def test_the_module_map_builds_as_a_clang_module(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    source = "@import Opscope;\nvoid* f(void) { return OpscopeDelegateCreate(0, 0); }"
    run(
        "clang-19",
        "-xobjective-c",
        "-fmodules",
        f"-fmodules-cache-path={tmp_path}/cache",
        "-Werror",
        f"-I{tmp_path}/include",
        "-fsyntax-only",
        "-",
        input=source,
    )
