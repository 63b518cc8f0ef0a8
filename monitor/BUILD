load("//bazel:defs.bzl", "layer")

layer(
    name = "monitor",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//delegates",
        "//platform",
        "//profiling",
        "//report",
        "//telemetry",
    ],
)
