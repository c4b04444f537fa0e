cc_library(
    name = "sandbox",
    srcs = [
        "layout.cc",
        "layout.h",
        "process.cc",
        "process.h",
        "sandbox.cc",
    ],
    hdrs = ["sandbox.h"],
    visibility = ["//core:from_server"],
    deps = [
        "//client/command_line:json",
        "//server/manager",
        "//server/pki",
        "//server/rpc:remote",
        "//server/serve:signals",
    ],
)
