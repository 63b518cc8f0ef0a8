load("//bazel:defs.bzl", "layer")

layer(
    name = "delegates",
    srcs = glob(["**/*.cc"], exclude = ["example/**"]),
    hdrs = glob(["**/*.h"], exclude = ["example/**"]),
    deps = [
        "//platform",
        "//profiling",
        "//report",
        "//runtime",
        "//telemetry",
    ],
)
