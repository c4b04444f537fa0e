cc_library(
    name = "hpke",
    srcs = ["hpke.cc"],
    hdrs = ["hpke.h"],
    visibility = ["//core:from_server"],
    deps = [
        "//core/base",
        "@boringssl//:crypto",
    ],
)
