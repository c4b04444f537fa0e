package(default_visibility = ["//core:from_server"])

cc_library(
    name = "signals",
    hdrs = ["signals.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "serve",
    srcs = [
        "health_note.h",
        "root_link.cc",
        "root_link.h",
        "serve.cc",
    ],
    hdrs = ["serve.h"],
    deps = [
        ":signals",
        "//server/config:file_watch",
        "//server/manager",
        "//server/metrics:endpoint",
        "//server/rpc:listener",
        "//server/rpc:remote",
    ],
)
