package(default_visibility = ["//core:from_server"])

cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "parser",
    srcs = ["parser.cc"],
    hdrs = ["parser.h"],
    deps = [
        ":command",
        "//core/realm:io",
        "@deps//:absl",
        "@deps//:cli11",
    ],
)
