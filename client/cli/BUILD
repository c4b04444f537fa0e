package(default_visibility = ["//client:__pkg__"])

cc_library(
    name = "main",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//client/command_line:json",
        "//client/command_line:parser",
        "//client/plugin:encoding",
        "//client/sdk",
        "//client/sdk:quiet",
    ],
)
