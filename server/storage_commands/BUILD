package(default_visibility = ["//core:from_server"])

cc_library(
    name = "storage_commands",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//server/audit:review",
        "//server/backup",
        "//client/command_line:command",
        "//server/config",
        "//server/custody",
        "//server/manager",
        "//server/metrics:monitor",
        "//server/store:purge",
    ],
)
