cc_binary(
    name = "latte-pkg",
    srcs = ["main.cc"],
    visibility = ["//core:from_server"],
    deps = [
        "//client/command_line:parser",
        "//server/commands",
        "//server/custody",
        "//server/storage_commands",
    ],
)
