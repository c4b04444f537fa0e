package(default_visibility = ["//core:from_client"])

cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "parser",
    srcs = [
        "completion.cc",
        "parser.cc",
    ],
    hdrs = [
        "completion.h",
        "parser.h",
    ],
    # It runs once, and optimising the option parser's templates takes a minute.
    copts = ["-fno-inline"],
    deps = [
        ":command",
        "//core/realm:io",
        "@deps//:cli11",
    ],
)

cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    deps = ["//core/base"],
)
