load("@rules_cc//cc:defs.bzl", "cc_library")
load("//bazel:defs.bzl", "layer")

FLATC_OPTIONS = " --cpp --gen-object-api --scoped-enums --reflect-types --cpp-std c++11 -o $(@D) $<"

genrule(
    name = "generate",
    srcs = ["report.fbs"],
    outs = ["report_generated.h"],
    cmd = select({
        "//bazel:system": "flatc" + FLATC_OPTIONS,
        "//conditions:default": "$(location @flatbuffers//:flatc)" + FLATC_OPTIONS,
    }),
    tools = select({
        "//bazel:system": [],
        "//conditions:default": ["@flatbuffers//:flatc"],
    }),
)

cc_library(
    name = "schema",
    hdrs = ["report_generated.h"],
    includes = ["."],
    deps = ["//bazel:flatbuffers"],
)

layer(
    name = "report",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    deps = [
        ":schema",
        "//bazel:xxhash",
        "//bazel:zlib",
        "//runtime",
    ],
)
