cc_library(
    name = "commands",
    srcs = glob(
        ["*.cc", "*.h"],
        exclude = ["commands.h"],
    ),
    hdrs = ["commands.h"],
    visibility = ["//server:__pkg__"],
    deps = [
        "//client/command_line:command",
        "//client/command_line:json",
        "//server/load",
        "//server/manager",
        "//server/rpc:remote",
        "//server/sandbox",
        "//server/serve",
        "//server/storage_commands",
    ],
)
