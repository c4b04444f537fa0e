package(default_visibility = ["//core:from_server"])

cc_library(
    name = "store",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "@deps//:absl",
        "@deps//:pq",
        "@deps//:sqlite",
    ],
)
