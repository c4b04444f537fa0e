package(default_visibility = ["//core:from_sampler"])

cc_library(
    name = "building_blocks",
    srcs = ["half_gaussian.cc"],
    hdrs = [
        "batch.h",
        "elementary.h",
        "half_gaussian.h",
    ],
    deps = ["//core/ring:polynomial"],
)

cc_library(
    name = "window_sampler",
    srcs = [
        "staircase.cc",
        "window_sampler.cc",
    ],
    hdrs = [
        "staircase.h",
        "window_sampler.h",
    ],
    deps = [":building_blocks"],
)

cc_library(
    name = "centred_sampler",
    srcs = ["centred_sampler.cc"],
    hdrs = ["centred_sampler.h"],
    deps = [":window_sampler"],
)

cc_library(
    name = "facct",
    srcs = ["facct.cc"],
    hdrs = ["facct.h"],
    deps = [":building_blocks"],
)

cc_library(
    name = "binomial",
    srcs = ["binomial.cc"],
    hdrs = ["binomial.h"],
    deps = ["//core/ring:polynomial"],
)
