package(default_visibility = ["//core:from_server"])

cc_library(
    name = "store",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "frames.cc",
            "purge.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "frames.h",
            "purge.h",
        ],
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

cc_library(
    name = "purge",
    srcs = ["purge.cc"],
    hdrs = ["purge.h"],
    deps = [":store"],
)
