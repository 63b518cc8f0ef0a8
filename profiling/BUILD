load("//bazel:defs.bzl", "layer")

layer(
    name = "profiling",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//bazel:protozero",
        "//platform",
        "//report",
        "//runtime",
    ],
)
