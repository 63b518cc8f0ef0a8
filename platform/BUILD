load("//bazel:defs.bzl", "layer")

layer(
    name = "platform",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    linkopts = ["-ldl", "-pthread"],
    deps = [
        "//bazel:cpuinfo",
        "//report",
    ],
)
