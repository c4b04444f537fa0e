package(default_visibility = ["//core:from_sampler"])

cc_library(
    name = "normal",
    srcs = ["normal.cc"],
    hdrs = ["normal.h"],
    deps = ["//core/sampler:building_blocks"],
)

cc_library(
    name = "cosac",
    srcs = ["cosac.cc"],
    hdrs = ["cosac.h"],
    deps = [":normal"],
)
