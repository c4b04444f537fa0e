cc_library(
    name = "load",
    srcs = ["load.cc"],
    hdrs = ["load.h"],
    visibility = ["//core:from_server"],
    deps = [
        "//proto:key_service_grpc",
        "//server/manager",
        "//server/rpc:remote",
    ],
)
