package(default_visibility = ["//core:from_client"])

# The SDK's public API. These headers include nothing else of ours.
filegroup(
    name = "headers",
    srcs = glob(["latte/*.h"]),
)

cc_library(
    name = "include",
    hdrs = [":headers"],
    includes = ["."],
    deps = ["@deps//:absl"],
)
