# The tests that need no runtime. CMake runs these too, and all the others.

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "support",
    testonly = True,
    srcs = ["support/allocations.cc", "support/made_reports.cc"],
    hdrs = [
        "support/allocations.h",
        "support/made_reports.h",
        "support/mock_profilers.h",
        "support/pipeline_fixture.h",
    ],
    include_prefix = "opscope/tests",
    linkopts = ["-Wl,--wrap=calloc"],
    deps = ["//:opscope", "//analysis", "//bazel:gtest_main"],
    alwayslink = True,
)

cc_test(
    name = "unit_tests",
    srcs = glob([
        "analysis/*_test.cc",
        "monitor/trace_files_test.cc",
        "platform/*_test.cc",
        "profiling/*_test.cc",
        "report/*_test.cc",
        "telemetry/*_test.cc",
    ]),
    linkstatic = True,
    deps = [":support"],
)
