"""How opscope's folders are built, and which of them may use which."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//bazel:layers.bzl", "LAYERS")

def layer(name, **arguments):
    """A folder's library. Only later folders, the root and tests can see it."""
    folder = native.package_name()
    later = LAYERS[LAYERS.index(folder) + 1:]
    cc_library(
        name = name,
        copts = ["-fvisibility=hidden", "-fvisibility-inlines-hidden"],
        include_prefix = "opscope/" + folder,
        linkstatic = True,
        visibility = ["//%s:__pkg__" % other for other in later + ["", "tests"]],
        **arguments
    )

def library(name, module, linkopts = []):
    """Someone else's library: the system's, or else a module's."""
    cc_library(
        name = name,
        linkopts = select({":system": linkopts, "//conditions:default": []}),
        deps = select({":system": [], "//conditions:default": [module]}),
    )
