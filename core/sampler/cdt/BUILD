package(default_visibility = ["//core:from_sampler"])

cc_library(
    name = "reordering",
    srcs = ["reordering.cc"],
    hdrs = ["reordering.h"],
    visibility = ["//tests/core/sampler/cdt:__pkg__"],
    deps = ["//core/sampler:building_blocks"],
)

cc_library(
    name = "reordered_cdt",
    srcs = ["reordered_cdt.cc"],
    hdrs = ["reordered_cdt.h"],
    deps = [":reordering"],
)

cc_library(
    name = "twin_cdt",
    srcs = [
        "tail_sum.cc",
        "twin_cdt.cc",
    ],
    hdrs = [
        "tail_sum.h",
        "twin_cdt.h",
    ],
    # It is not constant time, so no code that handles keys may depend on it.
    visibility = ["//tests:__subpackages__"],
    deps = [":reordering"],
)
