cc_library(
    name = "policy",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//core:from_server"],
    deps = [
        "//core/realm",
        "//proto:config",
        "//server/config:yaml_proto",
    ],
)
