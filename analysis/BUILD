load("@rules_cc//cc:defs.bzl", "cc_library")
load("//bazel:defs.bzl", "layer")

# The page's style and script, as string literals.
[genrule(
    name = "embed_" + kind,
    srcs = ["render/page." + kind],
    outs = ["embedded/page.%s.inc" % kind],
    cmd = """(printf 'R"page('; cat $<; printf ')page"') >$@""",
) for kind in ["css", "js"]]

cc_library(
    name = "page",
    includes = ["embedded"],
    textual_hdrs = [":embed_css", ":embed_js"],
)

layer(
    name = "analysis",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    deps = [
        ":page",
        "//bazel:fmt",
        "//bazel:json",
        "//bazel:protozero",
        "//profiling",
        "//report",
        "//telemetry",
    ],
)
