cc_library(
    name = "log",
    srcs = ["log.cc"],
    hdrs = ["log.h"],
    visibility = ["//core:from_server"],
    deps = [
        "//client/command_line:json",
        "//core/realm:io",
        "@deps//:absl",
    ],
)
