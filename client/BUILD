load("//bazel:defs.bzl", "layer")

layer(
    name = "client",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//bazel:protozero",
        "//bazel:zlib",
        "//monitor",
        "//platform",
        "//report",
    ],
)
