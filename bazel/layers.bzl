"""The folders, each of which includes only from those before it.

Bazel, CMake and the tests all read this list.
"""

LAYERS = [
    "runtime",
    "report",
    "platform",
    "profiling",
    "telemetry",
    "delegates",
    "monitor",
    "client",
    "c",
    "cc",
    "analysis",
    "cli",
]
