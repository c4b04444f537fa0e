package(default_visibility = ["//core:from_server"])

cc_library(
    name = "backup",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//core/realm",
        "//core/schemes/latte:issuer",
        "//server/custody",
        "//server/hpke",
        "//server/manager",
        "//server/store:frames",
    ],
)
