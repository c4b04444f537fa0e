package(default_visibility = ["//core:from_server"])

cc_library(
    name = "monitor",
    hdrs = [
        "monitor.h",
        "outcome.h",
    ],
    deps = [
        "//core/schemes/latte:issuer",
        "@deps//:absl",
    ],
)

cc_library(
    name = "endpoint",
    srcs = ["endpoint.cc"],
    hdrs = ["endpoint.h"],
    deps = [
        ":monitor",
        "@deps//:absl",
        "@deps//:prometheus",
    ],
)
