cc_library(
    name = "pki",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//core:from_server"],
    deps = [
        "//core/realm:io",
        "//core/realm/tls:certificate",
        "@boringssl//:crypto",
    ],
)
