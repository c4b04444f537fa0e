package(default_visibility = ["//core:from_server"])

cc_library(
    name = "work_pool",
    srcs = ["work_pool.cc"],
    hdrs = ["work_pool.h"],
)

cc_library(
    name = "wire",
    srcs = ["wire.cc"],
    hdrs = ["wire.h"],
    deps = [
        "//core/realm:names",
        "//proto:key_service",
        "@deps//:grpc",
    ],
)

cc_library(
    name = "listener",
    srcs = [
        "admin_service.cc",
        "batch.cc",
        "batch.h",
        "call.cc",
        "call.h",
        "key_service.cc",
        "listener.cc",
        "recorder.cc",
        "services.h",
        "unread_replies.cc",
    ],
    hdrs = [
        "backend.h",
        "listener.h",
        "recorder.h",
        "unread_replies.h",
    ],
    deps = [
        ":wire",
        ":work_pool",
        "//core/realm/tls",
        "//proto:admin_service_grpc",
        "//proto:health",
        "//proto:key_service_grpc",
        "//server/manager",
        "@deps//:grpc_reflection",
    ],
)

cc_library(
    name = "remote",
    srcs = ["remote.cc"],
    hdrs = ["remote.h"],
    deps = [
        "//core/realm/tls",
        "//server/manager",
        "@deps//:grpc",
    ],
)
