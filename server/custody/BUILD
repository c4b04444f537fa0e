package(default_visibility = ["//core:from_server"])

cc_library(
    name = "custody",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//core/base",
        "//core/realm:io",
        "//server/store",
        "@boringssl//:crypto",
    ],
)
