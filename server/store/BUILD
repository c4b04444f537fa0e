package(default_visibility = ["//core:from_server"])

cc_library(
    name = "store",
    srcs = glob(
        ["*.cc"],
        exclude = ["frames.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["frames.h"],
    ),
    deps = [
        "@deps//:absl",
        "@deps//:pq",
        "@deps//:sqlite",
    ],
)

cc_library(
    name = "frames",
    srcs = ["frames.cc"],
    hdrs = ["frames.h"],
    deps = [
        ":store",
        "//core/realm:io",
    ],
)
