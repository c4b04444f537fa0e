package(default_visibility = ["//core:from_server"])

cc_library(
    name = "yaml_proto",
    srcs = ["yaml_proto.cc"],
    hdrs = ["yaml_proto.h"],
    deps = [
        "//core/realm:io",
        "@deps//:protobuf",
        "@deps//:yaml",
    ],
)

cc_library(
    name = "config",
    srcs = ["config.cc"],
    hdrs = ["config.h"],
    deps = [
        ":yaml_proto",
        "//core/realm",
        "//core/realm/tls",
        "//proto:config",
        "//server/audit",
        "//server/custody",
        "//server/store",
    ],
)

cc_library(
    name = "file_watch",
    srcs = ["file_watch.cc"],
    hdrs = ["file_watch.h"],
    deps = ["@deps//:absl"],
)
