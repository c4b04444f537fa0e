package(default_visibility = ["//core:from_server"])

cc_library(
    name = "monitor",
    hdrs = [
        "monitor.h",
        "outcome.h",
    ],
    deps = [
        "//core/schemes/latte:issuer",
        "@deps//:absl",
    ],
)

cc_library(
    name = "endpoint",
    srcs = ["endpoint.cc"],
    hdrs = ["endpoint.h"],
    deps = [
        ":http_server",
        ":monitor",
        ":recorder",
        ":status_page",
        "@deps//:absl",
    ],
)

cc_library(
    name = "snapshot",
    hdrs = ["snapshot.h"],
    deps = [
        ":monitor",
        "@deps//:absl",
    ],
)

cc_library(
    name = "recorder",
    srcs = [
        "gauges.cc",
        "gauges.h",
        "recorder.cc",
        "rpc_names.cc",
        "rpc_names.h",
    ],
    hdrs = ["recorder.h"],
    deps = [
        ":snapshot",
        "//core/base",
        "//core/realm:io",
        "//proto:admin_service",
        "//proto:key_service",
        "@deps//:prometheus",
    ],
)

cc_library(
    name = "status_page",
    srcs = [
        "charts.cc",
        "charts.h",
        "html.h",
        "status_page.cc",
    ],
    hdrs = ["status_page.h"],
    deps = [
        ":snapshot",
        "//core/base",
        "//core/realm:io",
        "//core/realm:names",
    ],
)

cc_library(
    name = "http_server",
    srcs = ["http_server.cc"],
    hdrs = ["http_server.h"],
    # The default of 5 would drop a probe that arrives with a few scrapes.
    local_defines = ["CPPHTTPLIB_LISTEN_BACKLOG=64"],
    deps = [
        "@deps//:absl",
        "@httplib",
    ],
)
