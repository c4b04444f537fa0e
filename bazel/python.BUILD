package(default_visibility = ["//visibility:public"])

# The interpreter's wheel tag, such as cp312.
exports_files(["tag.txt"])

cc_library(
    name = "nanobind",
    srcs = ["nanobind/src/nb_combined.cpp"],
    hdrs = glob(["inc/**/*.h", "nanobind/include/**"]),
    copts = ["-O1", "-w", "-fno-strict-aliasing"],
    defines = ["NB_DOMAIN=latte"],
    includes = ["inc", "inc/python", "nanobind/include", "nanobind/ext/robin_map/include"],
    linkstatic = True,
    local_defines = ["NB_COMPACT_ASSERTIONS"],
    textual_hdrs = glob(["nanobind/src/*", "nanobind/ext/**/*.h"]),
)
