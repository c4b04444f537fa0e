cc_library(
    name = "delegation",
    srcs = ["envelope.cc"],
    hdrs = ["envelope.h"],
    visibility = ["//core:from_server"],
    deps = [
        "//core/realm:names",
        "//proto:delegation",
        "//server/hpke",
    ],
)
